package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// secondWrite says, for each cause, how it puts a row in twice.
var secondWrite = map[CauseKind]string{
	CauseSeek: "A seek delivers acknowledged messages again, and a sink that only appends cannot know them from new ones.",
	CauseOverlap: "Each job drops only the repeats that it has seen itself, " +
		"so what one was sent and the other is sent again is written by both.",
	CauseRestart: "Work that was written but not yet committed is done again after a restart, " +
		"and a fresh job does not remember what the last one wrote.",
	CauseStall: "A backlog alone writes nothing twice. " +
		"Look for the second write: a seek, a backfill or republish during the stall, a second job, or retried writes.",
}

// whoSought is told of a seek only where the pipeline is known to be on Pub/Sub.
const whoSought = " Pub/Sub's Data Access log, if it is on, says who asked for it."

// teller puts episodes into sentences, the most telling first.
type teller struct{ zone *time.Location }

func (t teller) clock(at time.Time) string { return words.Minute(at.In(t.zone)) }

func (t teller) at(at time.Time) string { return fmt.Sprintf("at %s %s", t.clock(at), t.zone) }

func (t teller) during(s span) string {
	return fmt.Sprintf("from %s to %s %s (%s)", t.clock(s.start), t.clock(s.end), t.zone, words.Duration(s.length()))
}

func whole(value float64) string { return words.Number(int64(min(value, 1e18) + 0.5)) }

// stall is given all the times with no workers, and names those that are part of it. partitions is the most that were stalled.
func (t teller) stall(e Episode, idle []span, partitions Point) []string {
	var parts []string
	for _, part := range idle {
		if part.overlaps(e.span()) {
			parts = append(parts, t.during(part))
		}
	}
	if len(parts) == 0 && isPositive(partitions) {
		return t.stuck(e, *partitions.Value)
	}
	if len(parts) == 0 {
		return t.withBacklog(e, fmt.Sprintf("The backlog's age climbed with the clock %s.", t.during(e.span())))
	}
	return t.withBacklog(e, fmt.Sprintf("There were no workers %s.", words.List(parts, 3)))
}

func (t teller) seek(e Episode, signs seekSigns) []string {
	if isUnknown(signs.after) && signs.rewound > 0 {
		return t.rewind(e, signs.rewound)
	}
	if isUnknown(signs.after) {
		return t.withBacklog(e, fmt.Sprintf("A seek was requested %s.", t.at(e.From)),
			"No jump in the backlog's age shows how far back it went.")
	}
	age := func(p Point) string { return words.Duration(p.Time.Sub(publishTime(p))) }
	jumped := fmt.Sprintf("backlog's age jumped from %s to %s", age(signs.before), age(signs.after))
	if signs.requested {
		return t.withBacklog(e, fmt.Sprintf("A seek was requested %s, and the %s, back to %s.", t.at(e.From), jumped, t.clock(e.ReachedBack)))
	}
	return t.withBacklog(e, fmt.Sprintf("The %s %s, faster than the clock: messages came back from %s.",
		jumped, t.at(e.From), t.clock(e.ReachedBack)))
}

func (t teller) landed(s span) string {
	if s.length() < time.Minute {
		return fmt.Sprintf("The copies arrived %s.", t.at(s.start))
	}
	return fmt.Sprintf("The copies arrived %s.", t.during(s))
}

func (t teller) overlap(e Episode, jobs float64) []string {
	return []string{fmt.Sprintf("%s jobs ran at once %s.", whole(jobs), t.during(e.span()))}
}

func (t teller) replacement(e Episode) []string {
	return []string{fmt.Sprintf("The job was replaced %s.", t.at(e.From))}
}

func (t teller) loss(e Episode, metric Metric, before, after float64) []string {
	subject := map[Metric]string{Workers: "Workers", VCPUs: "The job's vCPUs", Jobs: "Running jobs"}[metric]
	text := fmt.Sprintf("%s fell from %s to %s %s", subject, whole(before), whole(after), t.at(e.From))
	if e.To.After(e.From) {
		text += ", and were back after " + words.Duration(e.span().length())
	}
	return []string{text + "."}
}

func (t teller) withBacklog(e Episode, sentences ...string) []string {
	if isUnknown(e.PeakBacklog) {
		return sentences
	}
	text := fmt.Sprintf("The backlog peaked at %s at %s", whole(*e.PeakBacklog.Value), t.clock(e.PeakBacklog.Time))
	if e.Drained.IsZero() {
		return append(sentences, text+"; the history does not show it drained.")
	}
	return append(sentences, fmt.Sprintf("%s and had drained by %s.", text, t.clock(e.Drained)))
}

// tellMissing says what came near the copies' times, or that nothing did, and what the history lacks there.
func (e explainer) tellMissing(copies span, near []string) []string {
	for _, stall := range e.episodes {
		if stall.Open && stall.span().overlaps(copies) {
			near = append(near, stall.tell(e.teller)[0]+" The history does not show it ending, and a stall writes nothing until it drains.")
		}
	}
	if len(near) == 0 {
		near = []string{fmt.Sprintf("The history shows no stall, restart, overlap or seek that lines up with the copies' times, %s to %s %s.",
			e.clock(copies.start), e.clock(copies.end), e.zone)}
	}
	var absent []string
	wanted := []Metric{Workers, BacklogAgeSeconds, Backlog, Jobs}
	if e.history.has(StalledPartitions) {
		wanted = []Metric{Workers, StalledPartitions, Backlog}
	}
	for _, metric := range wanted {
		if metric == Workers && !e.history.has(Workers) && e.history.has(VCPUs) {
			metric = VCPUs
		}
		if !e.history.has(metric) {
			absent = append(absent, string(metric))
			continue
		}
		// A gap too short to hide a stall is not worth a sentence.
		points := e.history[metric]
		gaps := unknownParts(points, copies.joined(span{points[0].Time, points[len(points)-1].Time}))
		if i := slices.IndexFunc(gaps, func(gap span) bool { return gap.overlaps(copies) && gap.length() >= shortestStall }); i >= 0 {
			near = append(near, fmt.Sprintf("It has no %s readings %s, so that time is unknown.", metric, e.during(gaps[i])))
		}
	}
	if !e.history.has(Seeks) && !e.history.has(RewoundOffsets) {
		absent = append(absent, string(Seeks))
	}
	if len(absent) > 0 {
		near = append(near, fmt.Sprintf("It has no %s readings at all.", words.List(absent, len(absent))))
	}
	return near
}
