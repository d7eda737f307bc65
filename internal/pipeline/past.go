package pipeline

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// metricDelay is how old the newest reading of something that is still going on can be.
const metricDelay = 15 * time.Minute

// Past is what the history shows, from its first reading of the backlog or the workers to its last.
type Past struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// LongestStall is nil if there was none.
	LongestStall *audit.Episode  `json:"longest_stall"`
	Seeks        []audit.Episode `json:"seeks"`
	Overlaps     []audit.Episode `json:"overlaps"`

	lastStall *audit.Episode
	// showsStalls and showsSeeks say whether there are readings that would have shown one.
	showsStalls, showsSeeks bool
}

// pastOf returns nil for a history with no readings.
func pastOf(history audit.History) *Past {
	p := &Past{Seeks: []audit.Episode{}, Overlaps: []audit.Episode{}}
	var ends []time.Time
	// A job's life reaches far beyond the readings, so it gives the period only where there is nothing else.
	for _, metric := range []audit.Metric{audit.Backlog, audit.BacklogAgeSeconds, audit.Workers, audit.VCPUs, audit.Seeks, audit.Jobs} {
		points := slices.DeleteFunc(slices.Clone(history[metric]), func(point audit.Point) bool { return point.Value == nil })
		if len(points) == 0 || (metric == audit.Jobs && len(ends) > 0) {
			continue
		}
		ends = append(ends, points[0].Time, points[len(points)-1].Time)
		p.showsStalls = p.showsStalls || metric == audit.BacklogAgeSeconds || metric == audit.Workers || metric == audit.VCPUs
		p.showsSeeks = p.showsSeeks || metric == audit.BacklogAgeSeconds || metric == audit.Seeks
	}
	if len(ends) == 0 {
		return nil
	}
	p.From = slices.MinFunc(ends, time.Time.Compare)
	p.To = slices.MaxFunc(ends, time.Time.Compare)
	for _, episode := range history.Episodes() {
		switch episode.Kind {
		case audit.CauseSeek:
			p.Seeks = append(p.Seeks, episode)
		case audit.CauseOverlap:
			p.Overlaps = append(p.Overlaps, episode)
		case audit.CauseStall:
			p.showsStalls = true
			p.lastStall = &episode
			if lengthOf(&episode) > lengthOf(p.LongestStall) {
				p.LongestStall = &episode
			}
		}
	}
	return p
}

// lengthOf is 0 for nil.
func lengthOf(e *audit.Episode) time.Duration {
	if e == nil {
		return 0
	}
	return e.To.Sub(e.From)
}

func clock(at time.Time) string { return words.Minute(at.UTC()) + " UTC" }
