package collect

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// survey is the counting of an audit's days, and of those around them that the baseline needs.
type survey struct {
	source  *sqlgen.Source
	options audit.Options
	// parts starts with the audited days.
	parts []sqlgen.Part
}

func newSurvey(source *sqlgen.Source, in audit.Input, options audit.Options) survey {
	ranges := in.Selected
	if ranges == nil {
		ranges = []audit.Range{in.Range}
	}
	var counted, compared []audit.Range
	for _, r := range ranges {
		rows, copies := options.ReferenceRanges(r)
		counted, compared = append(counted, rows...), append(compared, copies...)
	}
	days := sqlgen.DaysOf(ranges...)
	around := sqlgen.DaysOf(counted...).Without(days)
	checked := sqlgen.DaysOf(compared...).Coarsen(maxSpans).Intersect(around)
	s := survey{source, options, []sqlgen.Part{{Days: days}}}
	for _, part := range []sqlgen.Part{{Days: checked}, {Days: around.Without(checked), RowsOnly: true}} {
		if len(part.Days) > 0 {
			s.parts = append(s.parts, part)
		}
	}
	if !days.Contains(sqlgen.Undated) {
		s.parts = append(s.parts, sqlgen.UndatedPart())
	}
	return s
}

func (s survey) days() sqlgen.Days { return s.parts[0].Days }

// run fills in the input's days. It returns the counts of the audited ones, and the undated rows that are not among them.
func (s survey) run(ctx context.Context, reader engine.Reader, samples int, in *audit.Input) (audited Counts, undated int64, err error) {
	all, err := Survey(ctx, reader, s.source, s.parts...)
	if err != nil {
		return audited, 0, err
	}
	for i, part := range s.parts {
		how := sqlgen.Classification{Samples: samples}
		if i > 0 {
			how, undated = sqlgen.Classification{CopiesOnly: true}, undated+all[i].Totals.UndatedRows
		}
		if err := all[i].classify(ctx, reader, s.source, part.Days, how); err != nil {
			return audited, 0, err
		}
		for _, day := range all[i].Days {
			day.Unchecked = part.RowsOnly && len(s.source.Rule.Key) > 0
			in.Days = append(in.Days, day)
		}
	}
	slices.SortFunc(in.Days, byDate)
	if err := checkSpan(in.Days, s.source.Rule.TimeColumn); err != nil {
		return audited, 0, err
	}
	return all[0], undated, s.checkMore(ctx, reader, in)
}

// checkMore counts the copies of the days that turn out to matter, as where the history is short.
func (s survey) checkMore(ctx context.Context, reader engine.Reader, in *audit.Input) error {
	var spans []sqlgen.Span
	for _, date := range s.options.DaysToCheck(*in) {
		spans = append(spans, sqlgen.Span{From: date, To: date})
	}
	if len(spans) == 0 {
		return nil
	}
	more, err := Count(ctx, reader, s.source, sqlgen.NewDays(spans...).Coarsen(maxSpans))
	for _, day := range more.Days {
		if known := dayOf(in, day.Date); known.Unchecked {
			*known = day
		}
	}
	return err
}
