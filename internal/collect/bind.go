package collect

import (
	"cmp"
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Needs says what an audit cannot do without.
type Needs struct {
	// OptionalKey and OptionalTime let the rule's key or time column be absent from the table.
	OptionalKey, OptionalTime bool
	// Days is set if rows must be placed on days, so that a time column with no readable time is an error.
	Days bool
}

// binder checks a rule against a table, spells its columns as the table does, and chooses their formats.
type binder struct {
	Needs
	reader engine.Reader
	// isPlanned is set for a plan's rule, whose time format stands whatever the column now holds.
	isPlanned bool
	// removesNothing lets a plan's rule pass with a lost delivery column or an unreadable arrival.
	removesNothing bool
	// wantsArrivalTimes is set if it is worth a query to learn whether an arrival column of numbers holds times.
	wantsArrivalTimes bool

	rule  audit.Rule
	table sqlgen.Table
	notes []string
	// dateOrder is the format that was given, if it only says whether the day or the month is first.
	dateOrder string
}

// Bind fits a rule to a table.
func Bind(ctx context.Context, reader engine.Reader, rule audit.Rule, needs Needs) (*sqlgen.Source, error) {
	b := binder{Needs: needs, reader: reader, rule: rule}
	return b.bind(ctx)
}

// BindPlan fits a plan's rule to the table as it is now, for an action.
func BindPlan(ctx context.Context, reader engine.Reader, rule audit.Rule, action dedupe.Action) (*sqlgen.Source, error) {
	b := binder{reader: reader, rule: rule, isPlanned: true, removesNothing: action != dedupe.ActionApply}
	return b.bind(ctx)
}

// BindWithoutQueries fits a rule to a table, and takes any format that would be detected to be the commonest.
func BindWithoutQueries(reader engine.Reader, rule audit.Rule, needs Needs) (*sqlgen.Source, error) {
	b := binder{Needs: needs, reader: reader, rule: rule}
	if err := b.findColumns(); err != nil {
		return nil, err
	}
	b.rule.TimeFormat = cmp.Or(rule.TimeFormat, parse.FormatISO)
	b.rule.ArrivalFormat = cmp.Or(rule.ArrivalFormat, parse.FormatISO)
	b.rule.RevisionFormat = cmp.Or(rule.RevisionFormat, parse.FormatNumber)
	return sqlgen.NewSource(b.table, b.rule), nil
}

func (b *binder) bind(ctx context.Context) (*sqlgen.Source, error) {
	if err := b.findColumns(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{
		b.checkWhere,
		b.checkMembers,
		b.chooseTimeFormat,
		b.chooseArrivalFormat,
		b.findArrivalEpoch,
		b.checkCounts,
		b.checkStream,
		b.checkRevisions,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range b.rule.MeasureColumns {
		if err := b.checkMeasure(ctx, name); err != nil {
			return nil, err
		}
	}
	source := sqlgen.NewSource(b.table, b.rule)
	source.Notes = b.notes
	return source, nil
}

// checkWhere blames the user's condition for a query that fails only with it. A billed engine's own estimate does that.
func (b *binder) checkWhere(ctx context.Context) error {
	if b.rule.Where == "" || isBilled(b.reader) {
		return nil
	}
	if _, err := b.reader.Query(ctx, sqlgen.NewSource(b.table, audit.Rule{}).NoRows()); err != nil {
		return err
	}
	_, err := b.reader.Query(ctx, sqlgen.NewSource(b.table, audit.Rule{Where: b.rule.Where}).NoRows())
	if err == nil || ctx.Err() != nil {
		return err
	}
	advice := "write it as it would follow WHERE in this engine's SQL"
	if b.table.StagedText != nil {
		advice = "a file's cells are text, so write CAST(amount AS DOUBLE) > 5, and its delivery columns cannot be used"
	}
	return fault.Inputf("--where cannot be used: %s (%s)", advice, err.Error())
}

// NoKeyColumn is the error for a key that the table does not have.
type NoKeyColumn struct{ error }

func (e NoKeyColumn) Unwrap() error { return e.error }

// findColumns does all that needs no query: it spells the rule's columns as the table does, and checks their roles.
func (b *binder) findColumns() error {
	b.table = b.reader.Table()
	rule := &b.rule
	if !b.isPlanned {
		if err := b.checkPatterns(); err != nil {
			return err
		}
		rule.DeliveryColumns, b.notes = expandPatterns(b.table, *rule)
	}
	var problem error
	find := func(flag, name string, optional bool) string {
		path, found := b.table.Find(name)
		if found && name != "" {
			return path.Name
		}
		if name != "" && !optional && problem == nil {
			problem = fault.Inputf("%s has no column %q; name another with %s. %s", b.table.Label, name, flag, suggestName(b.table, name))
		}
		return ""
	}
	findAll := func(flag string, wanted []string, optional bool) []string {
		found := []string{}
		for _, name := range wanted {
			name = find(flag, name, optional)
			if name != "" && !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
		return found
	}
	if !convention.IsWholeRow(rule.Key) {
		rule.Key = findAll("--key", rule.Key, b.OptionalKey)
	}
	if problem != nil {
		return NoKeyColumn{problem}
	}
	rule.TimeColumn = find("--time-column", rule.TimeColumn, b.OptionalTime)
	rule.ArrivalColumn = find("--arrival-column", rule.ArrivalColumn, b.removesNothing && rule.DiffColumn == "")
	rule.CountColumn = find("--count-column", rule.CountColumn, false)
	rule.DiffColumn = find("--diff-column", rule.DiffColumn, false)
	rule.RevisionColumn = find("--revision-column", rule.RevisionColumn, false)
	rule.ByColumn = find("--by", rule.ByColumn, false)
	rule.MeasureColumns = slices.Concat(findAll("--measure", rule.MeasureColumns, false)) // Concat makes an empty list nil.
	rule.DeliveryColumns = findAll("--delivery-columns", rule.DeliveryColumns, b.removesNothing)
	if problem != nil {
		return problem
	}
	// The rest of the program asks only whether these are listed.
	for _, name := range []string{rule.TimeColumn, rule.RevisionColumn} {
		if name != "" && b.isSetOnDelivery(name) && !slices.Contains(rule.DeliveryColumns, name) {
			rule.DeliveryColumns = append(rule.DeliveryColumns, name)
		}
	}
	if !convention.IsTimedByLoader(rule.TimeColumn, rule.DeliveryColumns) {
		rule.LookbackDays = 0
	}
	return cmp.Or(b.checkKind(), b.checkDelivery())
}
