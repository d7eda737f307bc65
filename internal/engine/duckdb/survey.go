package duckdb

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Survey implements engine.Surveyor. It does in one quick scan what the SQL does in two and a large GROUP BY.
func (s *Session) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, bool, error) {
	if source.Rule.CountColumn != "" || source.Rule.Where != "" {
		return nil, false, nil
	}
	rows, err := s.survey(ctx, source, parts)
	if errors.Is(err, errNeedsPlainSQL) {
		return nil, false, nil
	}
	return rows, true, err
}

func (s *Session) survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, error) {
	var keyed sqlgen.Days
	var sought []sqlgen.Days
	for _, part := range parts {
		if part.RowsOnly {
			continue
		}
		read := source.Scope(part.Days).Read.Days
		keyed = sqlgen.NewDays(slices.Concat(keyed, read)...)
		if source.SeeksRepeats(part) {
			sought = append(sought, read)
		}
	}
	withKeys, err := s.scanCompared(ctx, source, keyed, sought)
	if err != nil {
		return nil, err
	}
	var rows []engine.Row
	for i, part := range parts {
		days := withKeys.days
		if part.RowsOnly && source.Bounds(keyed) != "TRUE" {
			// Testing each time against many runs of days costs more than counting the days between.
			counted, err := s.quickScan(ctx, source.WithoutKey(), part.Days.Coarsen(1))
			if err != nil {
				return nil, err
			}
			days = counted.days
		}
		for date, day := range days {
			if part.Days.Contains(date) {
				rows = append(rows, day.surveyRows(i, date, part.RowsOnly)...)
			}
		}
		if source.SeeksRepeats(part) {
			rows = append(rows, withKeys.repeats[0].surveyRows(i)...)
			withKeys.repeats = withKeys.repeats[1:]
		}
	}
	return rows, nil
}

// scanCompared is quickScan, but seeks repeats only among the rows that are already known to be all that may.
func (s *Session) scanCompared(ctx context.Context, source *sqlgen.Source, days sqlgen.Days, sought []sqlgen.Days) (scanResult, error) {
	if source.Compared() == source.From || len(sought) == 0 {
		return s.quickScan(ctx, source, days, sought...)
	}
	all, err := s.quickScan(ctx, source, days)
	if err != nil {
		return all, err
	}
	compared, err := s.quickScan(ctx, source.At(source.Compared()), days, sought...)
	for i := range compared.repeats {
		compared.repeats[i].hashes = nil // They would hardly narrow those rows.
	}
	return scanResult{days: all.days, repeats: compared.repeats}, err
}

// surveyRows says where the keys repeat, and lists their hashes, which spares the comparison a second search for them.
func (r repeatedKeys) surveyRows(part int) (rows []engine.Row) {
	for _, span := range r.days {
		rows = append(rows, engine.SurveyRow(part, "repeat", int64(span.From), int64(span.To), 0, 0, 1, 0, 0))
	}
	slices.Sort(r.hashes)
	hashes := sqlgen.SpellList(r.hashes, func(hash uint64) string { return strconv.FormatUint(hash, 10) })
	return append(rows, append(engine.SurveyRow(part, "row_ids", r.rows), hashes), engine.SurveyRow(part, "later_rows", r.laterRows))
}

// surveyRows gives a row for each hour. The first has all that is only added up by day.
func (d *scannedDay) surveyRows(part int, date audit.Date, rowsOnly bool) (rows []engine.Row) {
	keyless, keyed := d.keyless, d.rows-d.keyless
	if rowsOnly {
		keyless, keyed = 0, d.rows
	}
	for hour, count := range d.hours {
		if count > 0 {
			rows = append(rows, engine.SurveyRow(part, "day", int64(date), count, keyless, keyed, d.first, d.last, int64(hour)))
			keyless, keyed = 0, 0
		}
	}
	return rows
}

// runStep runs a step's SQL, unless it checks that keys repeat only on some days and a quick scan can tell.
func (s *Session) runStep(ctx context.Context, step sqlgen.Step) error {
	claim := step.Confinement
	if claim == nil {
		return s.Exec(ctx, step.SQL)
	}
	found, err := s.quickScan(ctx, claim.Source, claim.Read, claim.Read)
	if errors.Is(err, errNeedsPlainSQL) {
		return s.Exec(ctx, step.SQL)
	}
	if err == nil && len(found.repeats[0].days.Without(claim.Window)) > 0 {
		return fault.As(fault.Refused, *step.Check)
	}
	return err
}
