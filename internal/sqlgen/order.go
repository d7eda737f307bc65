package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/parse"
)

// This file has the expressions that place a row in time, and put rows in order.

// Day is the row's day, or Undated.
func (s *Source) Day() string {
	if s.clock == nil {
		return fmt.Sprintf("(%d)", Undated)
	}
	return fmt.Sprintf("COALESCE(%s, %d)", s.clock.Day, Undated)
}

// Undated is the day of the rows that have no time. It is a plain number, as an audit.Date would print as a date.
func (*Source) Undated() int { return int(Undated) }

// IsTimedByLoader reports a time column that is a delivery column.
func (s *Source) IsTimedByLoader() bool {
	return convention.IsTimedByLoader(s.Rule.TimeColumn, s.Rule.DeliveryColumns)
}

// Moment is the row's time.
func (s *Source) Moment() string {
	if s.clock == nil {
		return "0"
	}
	return s.clock.Moment
}

// Micros turns a Moment into microseconds since 1970.
func (s *Source) Micros(moment string) string {
	if s.clock == nil {
		return moment
	}
	return s.clock.Micros(moment)
}

// Hour turns a Moment into the hour of its day, which is 0 for an undated row.
func (s *Source) Hour(moment string) string {
	if s.clock == nil {
		return "0"
	}
	return "COALESCE(" + s.clock.Hour(moment) + ", 0)"
}

// Arrival orders rows by when they landed. It is empty if the rule has no arrival column.
func (s *Source) Arrival() string { return s.ordering(s.Rule.ArrivalColumn, s.Rule.ArrivalFormat) }

// ordering reads a column of numbers or times so that it sorts as they do.
func (s *Source) ordering(name, format string) string {
	switch name {
	case "":
		return ""
	case s.Rule.TimeColumn:
		return s.clock.Order
	}
	column := s.Column(name)
	switch {
	case column.Kind != KindText:
		return column.SQL
	case format == parse.FormatNumber:
		return s.Dialect.Number(column)
	}
	return s.Dialect.Clock(column, format, s.Rule.TZ).Order
}

// arrivalClock is nil unless arrivals are times.
func (s *Source) arrivalClock() *Clock {
	if s.Rule.ArrivalColumn == "" || s.Rule.ArrivalFormat == parse.FormatNumber ||
		(s.Column(s.Rule.ArrivalColumn).Kind == KindNumber && !slices.Contains(parse.EpochFormats(), s.Rule.ArrivalFormat)) {
		return nil
	}
	return new(s.Dialect.Clock(s.Column(s.Rule.ArrivalColumn), s.Rule.ArrivalFormat, s.Rule.TZ))
}

// deliveryTerm starts the names of the terms that order rows by their delivery columns.
const deliveryTerm = "delivery"

func (t Term) isDelivery() bool { return strings.HasPrefix(t.Name, deliveryTerm) }

// Order is what makes one row earlier than another, the weightiest term first.
// Rows that tie on all of them are identical, or are a conflict that nothing orders.
func (s *Source) Order() []Term {
	var terms []Term
	if arrival := s.Arrival(); arrival != "" {
		terms = append(terms, Term{"arrival", arrival})
	}
	if s.clock != nil {
		terms = append(terms, Term{"event_time", s.clock.Order})
	}
	switch {
	case s.Position != "":
		terms = append(terms, Term{"file_position", s.Position})
	case len(s.delivery) > 0:
		terms = append(terms, numbered(deliveryTerm, s.Dialect.Sortable(s.delivery))...)
	}
	return terms
}
