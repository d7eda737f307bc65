package sqlgen

import "github.com/unreplay/unreplay/audit"

// Part is some days that a survey counts apart from the others.
type Part struct {
	Days Days
	// RowsOnly is set if their keys are not to be read.
	RowsOnly bool
}

// UndatedPart counts the undated rows, in the partitions that a survey's first part reads anyway.
func UndatedPart() Part { return Part{Days: UndatedDays(), RowsOnly: true} }

// Survey counts rows by day, and finds where keys repeat. Its rows start with their part's index.
// It is one statement so that an engine that bills by the column bills once.
func (s *Source) Survey(parts []Part) string {
	type counted struct {
		selection
		Filter  string
		Repeats bool
	}
	var list []counted
	for _, part := range parts {
		source, window := s, Window{Days: part.Days}
		if part.RowsOnly {
			source = s.WithoutKey()
			if len(part.Days.Dated()) == 0 {
				window.Partitions = s.partitionsOf(parts[0].Days)
			}
		}
		list = append(list, counted{selection{Source: source, scope: s.Scope(part.Days)}, s.filter(window), s.SeeksRepeats(part)})
	}
	return Render(s.Dialect, "survey", list)
}

// WithoutKey returns the source as one whose keys are not read.
func (s *Source) WithoutKey() *Source {
	keyless := *s
	keyless.key = nil
	return &keyless
}

// StoredTime is the rule's time column, or no column.
func (s *Source) StoredTime() Column {
	if s.Rule.TimeColumn == "" {
		return Column{}
	}
	return s.Column(s.Rule.TimeColumn)
}

// HasKey reports whether keys are read.
func (s *Source) HasKey() bool { return len(s.key) > 0 }

// SeeksRepeats reports whether a survey looks for the days on which a part's keys repeat.
func (s *Source) SeeksRepeats(part Part) bool {
	return !part.RowsOnly && s.HasKey() && !s.ReadsEveryKey()
}

// Spread returns where a key's rows can be, given the first and the last, and whether there may be others.
func Spread(first, last audit.Date, between bool) []Span {
	if between {
		return []Span{{first, last}}
	}
	return []Span{{first, first}, {last, last}}
}

// Confinement is a claim that an engine may test in a way of its own: among the rows of Read, keys repeat only within Window.
type Confinement struct {
	Source       *Source
	Read, Window Days
}
