package prevent

import (
	"cmp"
	"context"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const insertsFail = "With this index a plain INSERT of a key that the table has fails, and takes its whole batch with it, " +
	"so a replay stops a loader that is not ready for that. ON CONFLICT DO NOTHING gets past a copy, " +
	"but it also drops a conflict (the same key with another payload) and says nothing."

func (t Table) index(ctx context.Context, request Request) (d draft, err error) {
	indexer, ok := t.DB.(engine.Indexer)
	if !ok {
		return d, fault.Inputf("this engine enforces no unique index, and a primary key there is only a hint; use --as merge")
	}
	if strings.Contains(request.Name, ".") {
		return d, fault.Inputf("an index lies in its table's schema, so give --name with no dot")
	}
	index, err := indexer.UniqueIndex(ctx, t.Source, cmp.Or(request.Name, t.DB.Name().Table+"_no_copies"))
	if err != nil {
		return d, err
	}
	progress.Step(ctx, "See whether the index can be built")
	repeated, err := engine.SelectOne[int64](ctx, t.DB, t.Source.RepeatedValues(index.Columns))
	if err != nil {
		return d, err
	}
	if repeated > 0 {
		return d, t.explainRepeats(repeated)
	}
	d.sql = index.SQL
	d.warnings = append([]string{insertsFail}, index.Warnings...)
	d.notes = append([]string{
		"A unique index on " + listAll(index.Columns) + ", so that " + t.Source.Label + " rejects copies. Rows with no key are still taken.",
		"It cannot keep conflicts, and a repair cannot be undone while it exists. To keep conflicts, load with --as merge instead.",
	}, index.Notes...)
	return d, nil
}

// notYet is an obstacle that the advice of a finding leads past.
type notYet struct {
	problem string
	finding audit.Finding
}

func (e notYet) Error() string { return e.problem + " " + e.finding.NextStep }

// explainRepeats says what would make the index fail. The count is of the whole table, and the audit perhaps of a range.
func (t Table) explainRepeats(repeated int64) error {
	problem := "a unique index would fail now, as " + words.Count(repeated, "key is", "keys are") + " there more than once"
	copies, hasCopies := t.finding("copies")
	switch conflicts := t.Table.Totals.ConflictingKeys; {
	case conflicts > 0:
		return fault.Inputf("%s. The table has %s (one key, different payloads), which an index cannot hold and a repair leaves; "+
			"use --as merge, which keeps them", problem, words.Count(conflicts, "conflict", "conflicts"))
	case hasCopies:
		return fault.As(fault.Input, notYet{problem + ". Ask again when the copies are gone.", copies})
	}
	return fault.Inputf("%s. Those copies or conflicts reach outside the range; audit the whole table, with --all", problem)
}
