package sqlgen

import (
	"fmt"
	"strings"
	"time"
)

// Tracing says what Traces reads. A column that the table lacks is nil.
type Tracing struct {
	Topic, Partition, Offset, Batch *Column
	// Incidents are runs of days. A copy is counted under the number of the first that holds its day, or else under -1.
	Incidents []Span
	// Loaded is the rows among which a batch's are counted.
	Loaded Scope
	// Soon is how long a retry takes at most, and Listed how many ranges and batches to give for each incident and kind.
	Soon   time.Duration
	Listed int
}

// Trace returns a column that says which record or load brought a row, as a query of the compared rows reads it.
func (s *Source) Trace(name string) (Column, bool) {
	columns := s.Table
	if s.StagedText != nil {
		columns.Columns, columns.StagedText = s.StagedText.Traces, nil
	}
	path, found := columns.Find(name)
	return path.Column, found
}

// landing reads when a row landed. It is nil if no column says.
func (s *Source) landing() *Clock {
	if clock := s.arrivalClock(); clock != nil {
		return clock
	}
	if s.IsTimedByLoader() {
		return s.clock
	}
	return nil
}

// HasLandingTimes reports whether Traces can say how long after its original a copy landed.
func (s *Source) HasLandingTimes() bool { return s.landing() != nil }

// Traces counts the copies of each incident by how they repeat their originals. It is not for a change stream.
func (s *Source) Traces(scope Scope, how Tracing) string {
	noNumber := wholeNumber(s.Dialect, "NULL")
	text := func(column *Column) string {
		if column == nil {
			return "NULLIF(CONCAT('', ''), '')"
		}
		return "NULLIF(" + s.Dialect.Text(*column) + ", '')"
	}
	number, landed := noNumber, noNumber
	if how.Offset != nil {
		number = s.Dialect.Number(*how.Offset)
	}
	if clock := s.landing(); clock != nil {
		landed = clock.Micros(clock.Moment)
	}
	carry := []Term{{"topic", text(how.Topic)}, {"topic_partition", text(how.Partition)}, {"offset_text", text(how.Offset)},
		{"number", number}, {"batch", text(how.Batch)}, {"landed", landed}}
	var loaded *selection
	if how.Batch != nil {
		loaded = &selection{Source: s, scope: how.Loaded}
	}
	return selection{Source: s, scope: scope, Carry: carry}.render("traces", struct {
		Loaded          *selection
		Batch, Incident string
		HasOffsets      bool
		Soon            int64
		Listed          int
	}{loaded, text(how.Batch), incidentOf(how.Incidents), how.Offset != nil, how.Soon.Microseconds(), how.Listed})
}

// incidentOf numbers a row's incident in text, as windows are partitioned by it.
func incidentOf(incidents []Span) string {
	var cases strings.Builder
	fmt.Fprintf(&cases, "CASE WHEN event_day = %d THEN '-1'", Undated)
	for i, days := range incidents {
		fmt.Fprintf(&cases, " WHEN event_day BETWEEN %d AND %d THEN '%d'", days.From, days.To, i)
	}
	return cases.String() + " ELSE '-1' END"
}
