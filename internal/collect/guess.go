package collect

import (
	"context"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/loader"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

var (
	diffName     = regexp.MustCompile(`(?i)(^|[_ ])(diff|sign)$`)
	revisionName = regexp.MustCompile(`(?i)version|revision|pane|(^|[_ ])(rev|ver|seq|sequence)([_ ]|$)`)
	updateName   = regexp.MustCompile(`(?i)^_*((last_?)?(updated|modified|changed)(_?(at|on|time|ts))?)$`)
)

// mostPatterns bounds the columns whose numbers are looked at.
const mostPatterns = 8

func mostly(keys, of int64) bool { return keys > 0 && 10*keys >= 9*of }

// patternColumns lists the columns that might be a sign or a revision. Where it is billed, only the likely ones are worth a query.
func (q inquiry) patternColumns(in audit.Input) []string {
	source := q.source
	_, billed := q.reader.(engine.Metered)
	var names, signed []string
	for _, column := range source.Columns {
		keys := in.DifferingColumns[column.Name]
		switch numeric := column.Kind == sqlgen.KindNumber || (column.Kind == sqlgen.KindText && !billed); {
		case !numeric || slices.Contains(source.Rule.Key, column.Name) || slices.Contains(source.Rule.DeliveryColumns, column.Name):
		case q.role(column.Name).MayDiffer() || q.role(column.Name) == loader.Position || q.isDeclared(column.Name):
		case diffName.MatchString(column.Name):
			signed = append(signed, column.Name)
		case keys > 0 && (!billed || 2*keys >= in.Totals.ConflictingKeys):
			names = append(names, column.Name)
		}
	}
	// Loaders put these columns last.
	return slices.Concat(signed, names[max(0, len(names)-mostPatterns):])
}

// guessKind says whether a plain table's conflicts look like a change stream's or like revisions. It is only ever a suggestion.
func (q inquiry) guessKind(ctx context.Context, in audit.Input) (audit.Resemblance, error) {
	conflicts := in.Totals.ConflictingKeys
	var guess audit.Resemblance
	for _, column := range q.source.Columns {
		startsVersion := updateName.MatchString(column.Name) || q.role(column.Name) == loader.ValidFrom
		if startsVersion && mostly(in.DifferingColumns[column.Name], conflicts) {
			guess.RevisionColumn = column.Name
		}
	}
	names := q.patternColumns(in)
	if len(names) == 0 {
		return guess, nil
	}
	progress.Step(ctx, "See whether keys repeat by design")
	row, err := engine.One(ctx, q.reader, q.source.Patterns(q.days, q.repeats, names))
	if err != nil {
		return guess, err
	}
	named := false
	for i, name := range names {
		differ, signs, whole, rising, unsigned := row.Int(1+5*i), row.Int(2+5*i), row.Int(3+5*i), row.Int(4+5*i), row.Int(5+5*i)
		switch {
		// A batch of inserts that was written again has no retraction to give it away.
		case unsigned == 0 && signs == differ && (signs > 0 || diffName.MatchString(name)):
			return audit.Resemblance{DiffColumn: name}, nil
		case revisionName.MatchString(name) && mostly(whole, conflicts):
			guess.RevisionColumn, named = name, true
		// A lone key that holds 1 and 2 says nothing.
		case mostly(rising, conflicts) && rising >= 3 && !named:
			guess.RevisionColumn = name
		}
	}
	return guess, nil
}

// isDeclared reports a part of a declared key that is not named as a revision. It numbers lines, which do not replace each other.
func (q inquiry) isDeclared(name string) bool {
	return !revisionName.MatchString(name) && slices.Contains(slices.Concat(q.keys.Declared...), name)
}
