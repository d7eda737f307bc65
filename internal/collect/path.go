package collect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// suggestName is a sentence for a name that was not found, about the longest part of it that was.
func suggestName(table sqlgen.Table, name string) string {
	for dot := strings.LastIndex(name, "."); dot > 0 && table.StagedText == nil; dot = strings.LastIndex(name[:dot], ".") {
		holder, found := table.Find(name[:dot])
		if !found {
			continue
		}
		fields := sqlgen.Table{Columns: table.Dialect.Fields(holder.Column)}
		if len(fields.Columns) > 0 {
			return words.Suggest(name, fields.Names())
		}
		if !hasMembers(table, holder.Column) {
			return fmt.Sprintf("%s is %s, and a path leads only into a struct, JSON or text.", holder.Name, holder.Type)
		}
	}
	return words.Suggest(name, table.Names())
}

// checkMembers refuses a path into JSON at which no row has a value. It is most likely misspelt, and as
// one part of a key it would make different events share theirs.
func (b *binder) checkMembers(ctx context.Context) error {
	if b.isPlanned {
		return nil
	}
	table, rule := b.table, b.rule
	names := slices.Concat(rule.DeliveryColumns, rule.MeasureColumns,
		[]string{rule.TimeColumn, rule.CountColumn, rule.RevisionColumn, rule.ByColumn})
	// The query is billed for every partition, and a lone key that is nowhere gets a finding anyway.
	if !isBilled(b.reader) || len(rule.Key) > 1 {
		names = append(names, rule.Key...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		path, _ := table.Find(name)
		if !path.InJSON {
			continue
		}
		progress.Step(ctx, "Look for "+name)
		has, err := engine.SelectOne[struct{ Row, Value bool }](ctx, b.reader, table.Presence(path.Column))
		if err != nil {
			return err
		}
		if has.Row && !has.Value {
			return fault.Inputf("no row of %s has a value at %q; check that %s holds JSON, and the path's spelling and case",
				table.Label, name, path.Holder())
		}
	}
	return nil
}

func hasMembers(table sqlgen.Table, column sqlgen.Column) bool {
	_, isDocument := table.Dialect.Document(column)
	return isDocument || len(table.Dialect.Fields(column)) > 0
}
