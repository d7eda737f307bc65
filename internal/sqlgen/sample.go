package sqlgen

import (
	"fmt"
	"slices"
)

const (
	// mostSampled bounds the columns of a sample. A wider table gives its first and its last, as loaders add theirs at either end.
	mostSampled = 160
	// longestSampled is in characters.
	longestSampled = 8000
)

// SampledColumns lists the columns of a sample. A struct gives its fields.
func (s *Source) SampledColumns() []Column {
	columns := s.Columns
	if s.StagedText != nil {
		columns = s.StagedText.Parts
	}
	columns = s.flatten(columns)
	if len(columns) > mostSampled {
		return slices.Concat(columns[:mostSampled/2], columns[len(columns)-mostSampled/2:])
	}
	return columns
}

func (s *Source) flatten(columns []Column) (flat []Column) {
	for _, column := range columns {
		fields := s.Dialect.Fields(column)
		if len(fields) > 0 {
			flat = append(flat, s.flatten(fields)...)
		} else if column.StoredAs == "" {
			flat = append(flat, column)
		}
	}
	return flat
}

func (s *Source) sampledValues() []Term {
	shortened := func(column Column) string {
		return fmt.Sprintf("SUBSTR(%s, 1, %d)", s.Dialect.Text(column), longestSampled)
	}
	return numbered("value", SpellEach(s.SampledColumns(), shortened))
}

// FirstRows gives the SampledColumns of the first rows, as text.
func (s *Source) FirstRows(limit int) string {
	return Render(s.Dialect, "first_rows", selection{Source: s, Carry: s.sampledValues(), Samples: limit})
}

// ConflictingRows gives a number for the key and then the SampledColumns, for the rows of some conflicting keys.
func (s *Source) ConflictingRows(days Days, repeats Window, limit int) string {
	q := selection{Source: s, scope: only(days).Within(repeats), Carry: s.sampledValues(), Samples: limit}
	return Render(s.Dialect, "conflicting_rows", q)
}
