package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// ErrUnordered marks a change stream whose rows cannot be put in order.
var ErrUnordered = errors.New("the change stream cannot be ordered")

// checkKind refuses the rules under which a repair could change what a stream or a history means.
func checkKind(rule audit.Rule) error {
	switch diff, revision := rule.DiffColumn, rule.RevisionColumn; {
	case diff != "" && (slices.Contains(rule.Key, diff) || diff == rule.ArrivalColumn || diff == rule.TimeColumn):
		return fault.Inputf("%q is the --diff-column, so it cannot also be the key, the time or the arrival", diff)
	case revision != "" && (slices.Contains(rule.Key, revision) || convention.IsWholeRow(rule.Key)):
		return fault.Inputf("%q is the --revision-column, so it cannot be part of the key: a key's revisions share the key", revision)
	case revision != "" && slices.Contains(rule.DeliveryColumns, revision):
		return fault.Inputf("%q cannot be both the --revision-column and a delivery column: a return to an earlier value would be taken for a copy", revision)
	}
	return nil
}

// settleKind insists on every diff, revision and measure, and on every arrival of a stream.
func (p *prober) settleKind(ctx context.Context, rule *audit.Rule) error {
	if rule.DiffColumn != "" {
		column, err := p.numeric(rule.DiffColumn, "--diff-column")
		if err != nil {
			return err
		}
		row, err := engine.One(ctx, p.reader, p.table.Probe(column, []string{p.table.Sign(column)}))
		if err != nil {
			return err
		} else if row.Int(1) < row.Int(0) {
			return fault.Inputf("%w: column %q holds %q, and a diff must be 1 or -1", ErrUnordered, column.Name, row[2])
		}
		if err := cmp.Or(p.checkFilled(ctx, rule.DiffColumn, "a diff"), p.checkFilled(ctx, rule.ArrivalColumn, "an arrival"), p.checkFinite(ctx, rule.ArrivalColumn)); err != nil {
			return err
		}
	}
	if rule.RevisionColumn != "" {
		if err := p.settleRevision(ctx, rule); err != nil {
			return err
		}
	}
	for _, name := range rule.MeasureColumns {
		if err := p.settleMeasure(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (p *prober) numeric(name, flag string) (sqlgen.Column, error) {
	column := p.table.Column(name)
	if column.Kind != sqlgen.KindNumber && column.Kind != sqlgen.KindText {
		return column, fault.Inputf("column %q is %s, and %s needs numbers", name, column.Type, flag)
	}
	return column, nil
}

func (p *prober) checkFilled(ctx context.Context, name, what string) error {
	row, err := engine.One(ctx, p.reader, p.table.Empties(p.table.Column(name)))
	if err == nil && row.Int(0) > 0 {
		err = fault.Inputf("column %q is empty in %s, which cannot be put in order without %s", name, words.Rows(row.Int(0)), what)
	}
	return err
}

// settleRevision reads text as numbers or else as times, so that 10 comes after 9.
func (p *prober) settleRevision(ctx context.Context, rule *audit.Rule) error {
	column := p.table.Column(rule.RevisionColumn)
	switch column.Kind {
	case sqlgen.KindOther:
		return fault.Inputf("column %q is %s, and --revision-column needs numbers or times", column.Name, column.Type)
	case sqlgen.KindText:
		fixed := rule.RevisionFormat
		if column.Name == rule.TimeColumn {
			fixed = rule.TimeFormat
		}
		best, err := p.best(ctx, column, cmp.Or(fixed, sqlgen.FormatNumber), fixed == "")
		if err != nil {
			return err
		} else if rule.RevisionFormat = best.format; best.read < best.values {
			return fault.Inputf("column %q holds %q, which cannot be read as a revision: a number or a time", column.Name, best.unread)
		}
		if best.format == sqlgen.FormatNumber {
			if row, err := p.countLike(ctx, column, "%._%0"); err != nil {
				return err
			} else if row.Int(1) > 0 {
				p.notes = append(p.notes, fmt.Sprintf("The revisions in %s are read as decimal numbers, so 1.10 comes before 1.9.", column.Name))
			}
		}
	case sqlgen.KindNumber, sqlgen.KindTime:
	}
	return cmp.Or(p.checkFilled(ctx, column.Name, "a revision"), p.checkFinite(ctx, column.Name))
}

// checkFinite refuses NaN and infinity in a column of numbers that orders rows.
func (p *prober) checkFinite(ctx context.Context, name string) error {
	column := p.table.Column(name)
	if column.Kind != sqlgen.KindNumber || strings.Contains(strings.ToLower(column.Type), "int") {
		return nil
	}
	r, _, err := p.readNumbers(ctx, column, false)
	if err == nil && r.read < r.values {
		err = fault.Inputf("column %q holds %q, which puts nothing in order", name, r.unread)
	}
	return err
}

// countLike counts the values of a text column that match a pattern of LIKE.
func (p *prober) countLike(ctx context.Context, column sqlgen.Column, patterns ...string) (engine.Row, error) {
	tests := make([]string, len(patterns))
	for i, pattern := range patterns {
		tests[i] = fmt.Sprintf("CASE WHEN LOWER(%s) LIKE '%s' THEN 1 END", p.table.Dialect.Text(column.Ungrouped(p.table.Dialect)), pattern)
	}
	return engine.One(ctx, p.reader, p.table.Probe(column, tests))
}

// settleMeasure asks for more decimals where a file's text has them, and says if even those are too few.
func (p *prober) settleMeasure(ctx context.Context, name string) error {
	if _, err := p.numeric(name, "--measure"); err != nil {
		return err
	}
	r, err := p.settleNumbers(ctx, name, false)
	if column := p.table.Column(name); err == nil && column.Kind == sqlgen.KindText && p.table.RoundsText {
		var row engine.Row
		if row, err = p.countLike(ctx, column, "%."+strings.Repeat("_", 10)+"%", "%e-%", "%."+strings.Repeat("_", 19)+"%"); err != nil {
			return err
		}
		if column.Fine = row.Int(1)+row.Int(3) > 0; column.Fine {
			p.table = p.table.With(column)
			r, _, err = p.readNumbers(ctx, column, false)
		}
		if row.Int(5) > 0 {
			p.notes = append(p.notes, fmt.Sprintf("The values of %s were rounded to 18 decimals before they were added up.", name))
		}
	}
	if err == nil && r.read < r.values {
		err = fault.Inputf("column %q holds %q, which is not a number that --measure can add up; if in a text file it stands for no value, give %s",
			name, r.unread, words.Command("--null", r.unread))
	}
	return err
}

// epochArrivals returns the unit in which a column of numbers says when rows landed, or "" if it is a mere sequence.
// An offset can be as large as a time, so nearly all must fall within a year or so after the rows' own times.
func (p *prober) epochArrivals(ctx context.Context, rule audit.Rule) (string, error) {
	if rule.ArrivalColumn == rule.TimeColumn {
		return rule.TimeFormat, nil
	}
	d, column := p.table.Dialect, p.table.Column(rule.ArrivalColumn)
	own := d.Clock(p.table.Column(rule.TimeColumn), rule.TimeFormat, rule.TZ).Day
	var tests []string
	for _, format := range sqlgen.EpochFormats() {
		day := d.Clock(column, format, rule.TZ).Day
		tests = append(tests, day, fmt.Sprintf("CASE WHEN %s - %s BETWEEN -1 AND 400 THEN 1 END", day, own))
	}
	row, err := engine.One(ctx, p.reader, p.table.Probe(column, tests))
	for i, format := range sqlgen.EpochFormats() {
		if err == nil && row.Int(0) > 0 && row.Int(1+4*i) == row.Int(0) && 10*row.Int(3+4*i) >= 8*row.Int(0) {
			return format, nil
		}
	}
	return rule.ArrivalFormat, err
}
