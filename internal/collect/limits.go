package collect

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// readLimits learns what cannot be done for the table, and how many of its rows were not read as they wait for a merge.
func (a *auditor) readLimits(ctx context.Context) error {
	in := &a.Input
	if limited, ok := a.reader.(engine.Limited); ok {
		in.Hints.Limits = limited.Limits()
	}
	if a.source.Unmerged == "" {
		return nil
	}
	waiting, err := engine.SelectOne[int64](ctx, a.reader, a.source.CountUnmerged(a.days))
	in.Notes = append(in.Notes, fmt.Sprintf("Rows that share the sorting key repeat here by design until they merge. "+
		"FINAL hides %s that a merge will remove, which were not counted. Only copies that no merge removes are counted: "+
		"those in another partition or shard, or under another sorting key.", words.Rows(max(waiting, 0))))
	return err
}
