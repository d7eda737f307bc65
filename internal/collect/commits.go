package collect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// commitShare is a row of Source.CopiesByCommit.
type commitShare struct {
	File, OriginalFile int
	Day                audit.Date
	Copies             int64
}

// findCommits says which commits brought the copies, and so when they landed if no column does.
func (a *auditor) findCommits(ctx context.Context) error {
	table, ok := a.reader.(engine.Versioned)
	if !ok || a.Input.Totals.Copies == 0 {
		return nil
	}
	progress.Step(ctx, "Find the commits that brought the copies")
	shares, err := engine.Select[commitShare](ctx, a.reader, a.source.CopiesByCommit(a.source.Scope(a.days).Within(a.repeats)))
	if err != nil {
		return err
	}
	a.Input.Commits = gatherCommits(table.CommittedFiles(), shares, a.Options.Now.Location())
	if len(a.Input.Arrivals) == 0 {
		a.Input.Arrivals = arrivalsOf(a.Input.Commits)
	}
	return nil
}

// gatherCommits puts the commit with the most copies first.
func gatherCommits(files []engine.CommittedFile, shares []commitShare, zone *time.Location) (commits []audit.Commit) {
	firstEntry := map[string]int{}
	for number, file := range slices.Backward(files) {
		firstEntry[file.Path] = number
	}
	byCommit := map[string][]commitShare{}
	for _, share := range shares {
		id := files[share.File].Commit.SnapshotID
		byCommit[id] = append(byCommit[id], share)
	}
	for _, id := range slices.Sorted(maps.Keys(byCommit)) {
		commit := files[byCommit[id][0].File].Commit
		commit.Days = map[audit.Date]int64{}
		var original audit.Commit
		repeated := map[string]int64{}
		for _, share := range byCommit[id] {
			commit.Copies += share.Copies
			commit.Days[share.Day] += share.Copies
			earlier := files[share.OriginalFile].Commit
			repeated[earlier.SnapshotID] += share.Copies
			if repeated[earlier.SnapshotID] > repeated[original.SnapshotID] {
				original = earlier
			}
			if path := files[share.File].Path; firstEntry[path] != share.File {
				commit.RegisteredTwice = append(commit.RegisteredTwice, path)
			}
		}
		commit.RegisteredTwice = slices.Compact(slices.Sorted(slices.Values(commit.RegisteredTwice)))
		commit.Repeats = original.SnapshotID
		commit.Sentence = tellCommit(commit, original, repeated[original.SnapshotID] == commit.Copies, zone)
		commits = append(commits, commit)
	}
	slices.SortStableFunc(commits, func(a, b audit.Commit) int { return cmp.Compare(b.Copies, a.Copies) })
	return commits
}

func tellCommit(commit, original audit.Commit, repeatsOnlyThat bool, zone *time.Location) string {
	subject, copies := words.Capital(nameCommit(commit, zone)), words.Copies(commit.Copies)
	switch twice := commit.RegisteredTwice; {
	case len(twice) > 0:
		return fmt.Sprintf("%s brought %s, and registered %s that the table had already: %s.",
			subject, copies, words.Count(len(twice), "data file", "data files"), words.List(twice, 1))
	case commit.At.IsZero():
		return fmt.Sprintf("%s added the files that hold %s. Whether it wrote or only moved them is no longer known.", subject, copies)
	case commit.MayHaveMoved:
		return fmt.Sprintf("%s rewrote files that now hold %s, so an earlier commit may have brought those.", subject, copies)
	}
	whose := "the files of " + nameCommit(original, zone)
	if original.SnapshotID == commit.SnapshotID {
		whose = "that same commit"
	}
	if repeatsOnlyThat {
		return fmt.Sprintf("%s brought %s of rows in %s.", subject, copies, whose)
	}
	return fmt.Sprintf("%s brought %s of rows from several commits, the largest share in %s.", subject, copies, whose)
}

func nameCommit(commit audit.Commit, zone *time.Location) string {
	if commit.At.IsZero() {
		return "snapshot " + commit.SnapshotID + " (expired)"
	}
	facts := cmp.Or(commit.Operation, "committed") + " at " + commit.At.In(zone).Format("2006-01-02 15:04:05 MST")
	if commit.Writer != "" {
		facts += " by " + commit.Writer
	}
	return fmt.Sprintf("snapshot %s (%s)", commit.SnapshotID, facts)
}

// arrivalsOf places the copies by their commits, unless the time of any is not known.
func arrivalsOf(commits []audit.Commit) (arrivals []audit.Burst) {
	for _, commit := range commits {
		if commit.At.IsZero() || commit.MayHaveMoved {
			return nil
		}
		for day, copies := range commit.Days {
			if day != sqlgen.Undated {
				arrivals = append(arrivals, audit.Burst{Date: day, Copies: copies, First: commit.At, Last: commit.At})
			}
		}
	}
	slices.SortFunc(arrivals, byTime)
	return arrivals
}
