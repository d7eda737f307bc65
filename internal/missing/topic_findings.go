package missing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// losses adds up runs of offsets, and keeps the largest.
type losses struct {
	offsets, runs int64
	byDay         map[audit.Date]int64
	kept          []hole
}

// add joins a run to the last one, if it follows on.
func (l *losses) add(h hole) {
	if l.byDay == nil {
		l.byDay = map[audit.Date]int64{}
	}
	l.offsets += h.size()
	l.byDay[h.Day] += h.size()
	if last := len(l.kept) - 1; last >= 0 && l.kept[last].Counter == h.Counter && l.kept[last].To+1 == h.From {
		l.kept[last].To = h.To
		return
	}
	if len(l.kept) >= 2*mostRanges {
		l.trim()
	}
	l.runs++
	l.kept = append(l.kept, h)
}

func (l *losses) trim() {
	slices.SortStableFunc(l.kept, func(a, b hole) int { return cmp.Compare(b.size(), a.size()) })
	l.kept = l.kept[:min(len(l.kept), mostRanges)]
}

func (c *topicCheck) rangesOf(l *losses, state string) (ranges []audit.MissingRange) {
	l.trim()
	for _, h := range l.kept {
		r := c.rangeOf(h)
		r.State = state
		ranges = append(ranges, r)
	}
	return ranges
}

func (c *topicCheck) charge(l *losses, state string) {
	missing := &c.found.Missing
	missing.Rows += l.offsets
	missing.Ranges = append(missing.Ranges, c.rangesOf(l, state)...)
	for day, offsets := range l.byDay {
		c.found.Lacking[day] += offsets
	}
}

// conclude turns the counts into the result.
func (c *topicCheck) conclude() {
	counts := audit.TopicOffsets{InTopic: c.lost.offsets, PastRetention: c.expired.offsets, NotConsumed: c.waiting,
		NoLoss: c.empty + c.tombstones}
	for _, p := range c.partitions {
		counts.NotConsumed += p.backlog.offsets
	}
	c.found.Missing.Topic = &counts
	c.charge(&c.lost, inTopic)
	if !c.hasEmptyOffsets {
		c.charge(&c.expired, pastRetention)
	}
	c.sortRanges()
	if c.found.Missing.Rows > 0 {
		c.found.Findings = append(c.found.Findings, c.lossFinding())
	}
	if c.hasEmptyOffsets && c.expired.offsets > 0 {
		c.found.Findings = append(c.found.Findings, c.expiredFinding())
		c.found.Unsettled = sqlgen.DaysAt(slices.Collect(maps.Keys(c.expired.byDay))...)
	}
	if finding, isBehind := c.backlogFinding(); isBehind {
		c.found.Findings = append(c.found.Findings, finding)
	} else if counts.NotConsumed > 0 {
		c.note("Not consumed yet, and not counted as missing: %s.", spellOffsets(counts.NotConsumed))
	}
	if c.empty > 0 {
		c.note("No loss: %s with no committed record (transaction markers, and aborted or compacted records).", spellOffsets(c.empty))
	}
	if c.tombstones > 0 {
		c.note("No loss: %s, which have no value to store.", words.Count(c.tombstones, "tombstone", "tombstones"))
	}
}

func spellOffsets(n int64) string { return words.Count(n, "offset", "offsets") }

const replayAdvice = "Load just those offsets before retention removes them, with a one-off consumer that joins no group. " +
	"Skip each record whose key the table has, as one that was removed as a copy or overwritten by a later one looks lost too, " +
	"and any that the consumer drops on purpose. Do not rewind the live group: it would write copies of all that follows."

const reloadAdvice = "What is past retention can come only from the producer or an archive; audit missing --against can compare one by key."

func (c *topicCheck) lossFinding() audit.Finding {
	rows := c.found.Missing.Rows
	f := audit.Finding{Code: "missing_rows", Severity: audit.SeverityError, Count: rows, Days: datedDays(c.found.Lacking)}
	f.Message = fmt.Sprintf("The table lacks %s of %s.", words.Count(rows, "record", "records"), c.topic.Topic)
	if c.lost.offsets > 0 {
		f.Message += fmt.Sprintf(" Lost, and still in the topic (%s): %s.",
			words.Number(c.lost.offsets), c.spellRanges(c.rangesOf(&c.lost, inTopic), c.lost.runs))
		f.Advice = sentences(c.table.mayHaveThem(c.survey.unnumbered, "offset"), c.adviseOnEnds()+replayAdvice)
	}
	if rows > c.lost.offsets {
		f.Message += fmt.Sprintf(" Past retention (%s): %s. They count as lost because the topic shows no sign of transactions or compaction.",
			words.Number(c.expired.offsets), c.spellRanges(c.rangesOf(&c.expired, pastRetention), c.expired.runs))
		f.Advice = strings.TrimSpace(f.Advice + " " + reloadAdvice)
	}
	return c.withList(f)
}

// adviseOnEnds gives the other reading of records that no row comes before.
func (c *topicCheck) adviseOnEnds() (advice string) {
	var lacking []string
	for _, p := range c.partitions {
		if p.isLacking {
			lacking = append(lacking, strconv.Itoa(int(p.number)))
		}
	}
	if len(lacking) > 0 {
		advice += fmt.Sprintf("The table has no row at all of partition %s, so first see whether the consumer has yet to reach it. ",
			words.List(lacking, namedRanges))
	}
	if c.headless > 0 {
		advice += fmt.Sprintf("%s before a partition's first row; if the table is meant to start later than the topic, give --from. ",
			words.Count(c.headless, "record comes", "records come"))
	}
	return advice
}

func (c *topicCheck) expiredFinding() audit.Finding {
	return audit.Finding{Code: "expired_gaps", Severity: audit.SeverityWarning, Count: c.expired.offsets,
		Message: fmt.Sprintf("The table lacks %s past retention: %s. Some offsets of the topic seem to hold no record, "+
			"and the broker can no longer say whether these did.",
			spellOffsets(c.expired.offsets), c.spellRanges(c.rangesOf(&c.expired, pastRetention), c.expired.runs)),
		Advice: "A hole of one offset is usually a transaction's marker. " + reloadAdvice + " Use --last to keep within retention."}
}

// backlogFinding names the partitions whose next record has waited for longer than the grace.
func (c *topicCheck) backlogFinding() (audit.Finding, bool) {
	var places []string
	var offsets int64
	for _, p := range c.partitions {
		if oldest := p.backlog.oldest; !oldest.IsZero() && !c.isRecent(oldest) && c.dayOf(oldest) <= c.Days[len(c.Days)-1].To {
			offsets += p.backlog.offsets
			places = append(places, fmt.Sprintf("partition %d from offset %d (%s)", p.number, p.backlog.from,
				words.Minute(oldest.In(c.Now.Location()))))
		}
	}
	return audit.Finding{Code: "unconsumed_rows", Severity: audit.SeverityWarning, Count: offsets,
		Message: fmt.Sprintf("Not consumed yet, after longer than --grace: %s past the table's last rows, in %s.",
			spellOffsets(offsets), words.List(places, namedRanges)),
		Advice: "See that the consumer is running, and load nothing by hand, as it would then write copies. " +
			"If it has skipped these, they show as lost once it writes a later record."}, len(places) > 0
}
