package audit

import (
	"cmp"
	"slices"
	"time"
)

// listedCommits bounds a table's Commits.
const listedCommits = 100

// Commit is a snapshot of an Iceberg table whose files hold copies.
type Commit struct {
	SnapshotID string `json:"snapshot_id"`
	// At, Operation and Writer are what the snapshot says of itself. They are empty once it has expired.
	At        time.Time `json:"committed_at,omitzero"`
	Operation string    `json:"operation,omitempty"`
	Writer    string    `json:"writer,omitempty"`
	// MayHaveMoved is set if it rewrote files, as compaction does, so that the copies may be older than it.
	MayHaveMoved bool  `json:"may_have_moved,omitempty"`
	Copies       int64 `json:"copies"`
	// Repeats is the snapshot whose files hold most of their originals, which may be this one.
	Repeats string `json:"repeats"`
	// RegisteredTwice lists its data files that the table had already.
	RegisteredTwice []string `json:"registered_twice,omitempty"`
	Sentence        string   `json:"sentence"`
	// Days has its copies by their days. It is not saved.
	Days map[Date]int64 `json:"-"`
}

// addCommits sets each incident beside the commits. They are its cause only if the history has none, and they wrote most of it.
func (t *Table) addCommits(commits []Commit) {
	t.Commits = atMost(listedCommits, commits)
	for i, incident := range t.Incidents {
		if incident.Cause.Kind == CauseChronic {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(commits), func(c Commit) bool { return c.copiesIn(incident) == 0 })
		slices.SortStableFunc(own, func(a, b Commit) int { return cmp.Compare(b.copiesIn(incident), a.copiesIn(incident)) })
		var written, registered float64
		for _, commit := range own {
			if len(commit.RegisteredTwice) > 0 {
				registered += float64(commit.copiesIn(incident))
			} else if !commit.At.IsZero() && !commit.MayHaveMoved {
				written += float64(commit.copiesIn(incident))
			}
		}
		var told []string
		for _, commit := range atMost(toldEpisodes, own) {
			told = append(told, commit.Sentence)
		}
		cause := &t.Incidents[i].Cause
		share := (written + registered) / float64(incident.Copies)
		if cause.Kind != CauseUnknown || share < weakCoverage {
			cause.Evidence = append(cause.Evidence, told...)
			continue
		}
		cause.Kind, cause.Match, cause.Evidence = CauseCommit, MatchWeak, append(told, cause.Evidence...)
		if registered > written {
			cause.Kind = CauseRegisteredTwice
		}
		if share >= strongCoverage {
			cause.Match = MatchStrong
		}
	}
}

func (c Commit) copiesIn(incident Incident) (copies int64) {
	for day, count := range c.Days {
		if day >= incident.From && day <= incident.To {
			copies += count
		}
	}
	return copies
}
