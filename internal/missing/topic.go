package missing

import (
	"cmp"
	"context"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/kafka"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// What has become of a lost record.
const (
	inTopic       = "in_topic"
	pastRetention = "past_retention"
)

// sampledOffsets is how many are read of a backlog, or to learn whether a topic has offsets with no record.
const sampledOffsets = 2000

// topicCheck asks a topic about each offset that a table lacks.
type topicCheck struct {
	*sequenceCheck
	topic      *kafka.Topic
	partitions []partition
	byCounter  map[string]*partition
	list       listFunc

	lost, expired losses
	// headless counts the lost records that come before their partition's first row.
	headless int64
	// empty offsets hold no committed record.
	empty, tombstones, waiting int64
	// hasEmptyOffsets is set once the topic seems to have any, even outside the table's holes.
	hasEmptyOffsets bool
}

// AskTopic finds the committed records of a topic whose offsets a table lacks.
func AskTopic(ctx context.Context, table Side, sequence Sequence, topic *kafka.Topic, request Request) (Found, error) {
	holes, err := newSequenceCheck(table, sequence, request)
	if err != nil {
		return Found{}, err
	}
	c := &topicCheck{sequenceCheck: holes, topic: topic}
	c.found.Missing.Against = topic.String()
	c.found.Missing.Topic = &audit.TopicOffsets{}
	if err := c.surveyDays(ctx, sqlgen.AllDays()); err != nil {
		return Found{}, err
	}
	if err := c.checkSurvey(); err != nil {
		return Found{}, err
	}
	err = c.writeList(ctx, []string{"state"}, func(list listFunc) error {
		c.list = list
		return c.settleAll(ctx)
	})
	if err != nil {
		return Found{}, err
	}
	c.conclude()
	c.noteUncheckedRows()
	return c.found, nil
}

func (c *topicCheck) settleAll(ctx context.Context) error {
	if len(c.Days) == 0 {
		return nil
	}
	if err := c.matchPartitions(ctx); err != nil {
		return err
	}
	progress.Step(ctx, "Ask "+c.topic.Topic+" about the offsets that the table lacks")
	if err := c.settleEnds(ctx); err != nil {
		return err
	}
	return c.eachHole(ctx, func(h hole) error {
		if p := c.byCounter[h.Counter]; p != nil {
			return c.settle(ctx, p, h)
		}
		return nil // It is another topic's.
	})
}

// settleEnds looks before each partition's first row and after its last.
func (c *topicCheck) settleEnds(ctx context.Context) (err error) {
	var firstInRange map[int32]int64
	if from := c.Days[0].From; from > sqlgen.FirstDay {
		firstInRange, err = c.topic.OffsetsAt(ctx, from.Start(c.Now.Location()))
		if err != nil {
			return err
		}
	}
	for i := range c.partitions {
		p := &c.partitions[i]
		if from := firstInRange[p.number]; from >= 0 && len(c.byCounter) > 0 {
			if err := c.settleHead(ctx, p, max(from, p.Start)); err != nil {
				return err
			}
		}
		// In a table with no row of the topic, the consumer has yet to begin.
		if p.hasRows || len(c.byCounter) == 0 {
			if err := c.settleTail(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// settleHead takes the records before a partition's first row for lost, and all of them if it has no row.
func (c *topicCheck) settleHead(ctx context.Context, p *partition, from int64) error {
	head := hole{Counter: p.counter, From: from, To: p.Stable - 1, Day: sqlgen.Undated}
	if p.hasRows {
		head.To, head.After = min(head.To, p.first.Number-1), p.first.Time
		head.Day, head.IsRecent = c.dayOf(head.After), c.isRecent(head.After)
	}
	if !head.After.IsZero() && head.Day < c.Days[0].From {
		return nil
	}
	before := c.lost.offsets
	err := c.read(ctx, p, head)
	if p.hasRows {
		c.headless += c.lost.offsets - before
	} else {
		p.isLacking = c.lost.offsets > before
	}
	return err
}

// settleTail looks at what the consumer has not reached. That is no loss until the topic drops it.
func (c *topicCheck) settleTail(ctx context.Context, p *partition) error {
	from := p.Start
	if p.hasRows {
		from = p.last.Number + 1
		since := c.Days.Intersect(sqlgen.Days{{From: c.dayOf(p.last.Time), To: sqlgen.LastDay}})
		if len(since) == 0 {
			return nil
		}
		gone := hole{Counter: p.counter, From: from, To: p.Start - 1, Before: p.last.Time, Day: since[0].From}
		if err := c.expire(ctx, p, gone); err != nil {
			return err
		}
		from = max(from, p.Start)
	}
	sampled := min(p.Stable, from+sampledOffsets)
	p.backlog.offsets = p.End - max(from, sampled)
	p.backlog.from = from
	return c.eachRecord(ctx, p, from, sampled-1, func(r kafka.Record) {
		p.backlog.offsets++
		if p.backlog.oldest.IsZero() {
			p.backlog.oldest = r.Time
		}
	})
}

// settle sorts the offsets of a hole between two rows.
func (c *topicCheck) settle(ctx context.Context, p *partition, h hole) error {
	gone, held := h, h
	gone.To = min(h.To, p.Start-1)
	held.From, held.To = max(h.From, p.Start), min(h.To, p.Stable-1)
	c.waiting += max(0, h.To-max(h.From, p.Stable)+1)
	if err := c.expire(ctx, p, gone); err != nil {
		return err
	}
	return c.read(ctx, p, held)
}

// expire counts offsets that the topic no longer has.
func (c *topicCheck) expire(ctx context.Context, p *partition, gone hole) error {
	if gone.size() <= 0 {
		return nil
	}
	// A partition with nothing left shows no marker, but a hole of one offset is just what a marker leaves.
	c.hasEmptyOffsets = c.hasEmptyOffsets || (p.Start == p.Stable && gone.size() == 1)
	if !c.hasEmptyOffsets && !p.isSampled {
		p.isSampled = true
		end := min(p.Stable, p.Start+sampledOffsets)
		empty := end - p.Start
		if err := c.topic.Read(ctx, p.number, p.Start, end-1, func(kafka.Record) { empty-- }); err != nil {
			return err
		}
		c.hasEmptyOffsets = empty > 0
	}
	c.expired.add(gone)
	return c.list(gone, pastRetention)
}

// read sorts offsets that the topic has, and that the consumer has passed.
func (c *topicCheck) read(ctx context.Context, p *partition, h hole) (listErr error) {
	if h.size() <= 0 {
		return nil
	}
	err := c.eachRecord(ctx, p, h.From, h.To, func(r kafka.Record) {
		lost := h
		lost.From, lost.To, lost.Day = r.Offset, r.Offset, c.chargedDay(h, r)
		// The table's own times say whether a hole may yet be filled. Only where it has none does the record's.
		hasNoTimes := h.Before.IsZero() && h.After.IsZero()
		switch {
		case !c.Days.Contains(lost.Day):
		case h.IsRecent || (hasNoTimes && c.isRecent(r.Time)):
			c.waiting++
		case listErr == nil:
			c.lost.add(lost)
			listErr = c.list(lost, inTopic)
		}
	})
	return cmp.Or(err, listErr)
}

// eachRecord visits the records that a consumer would store, and counts the other offsets.
func (c *topicCheck) eachRecord(ctx context.Context, p *partition, from, to int64, visit func(kafka.Record)) error {
	empty := max(0, to-from+1)
	err := c.topic.Read(ctx, p.number, from, to, func(r kafka.Record) {
		empty--
		if r.IsTombstone {
			c.tombstones++
		} else {
			visit(r)
		}
	})
	c.empty += empty
	c.hasEmptyOffsets = c.hasEmptyOffsets || empty > 0
	return err
}

// chargedDay is the record's own day if its stamp fits between the rows on either side, and otherwise the hole's.
func (c *topicCheck) chargedDay(h hole, r kafka.Record) audit.Date {
	day := c.dayOf(r.Time)
	fits := !r.Time.Before(h.Before) && (h.After.IsZero() || !r.Time.After(h.After))
	if fits && (h.Before.IsZero() || c.Days.Contains(day)) {
		return day
	}
	return h.Day
}

func (c *topicCheck) dayOf(moment time.Time) audit.Date {
	if moment.IsZero() || c.table.Source.Rule.TimeColumn == "" {
		return sqlgen.Undated
	}
	return audit.DateOf(moment.In(c.Now.Location()))
}

func (c *topicCheck) isRecent(moment time.Time) bool { return moment.After(c.Now.Add(-c.Grace)) }
