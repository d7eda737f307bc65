package ledger

import (
	"encoding/json"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Days is a set of days that is stored as ranges. One with the undated rows is stored as the whole table, as no range holds those.
type Days sqlgen.Days

// MarshalJSON implements json.Marshaler.
func (d Days) MarshalJSON() ([]byte, error) {
	if sqlgen.Days(d).Contains(sqlgen.Undated) {
		return json.Marshal([]audit.Range{{}})
	}
	return json.Marshal(sqlgen.Days(d).Ranges())
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Days) UnmarshalJSON(data []byte) error {
	var ranges []audit.Range
	err := json.Unmarshal(data, &ranges)
	*d = Days(sqlgen.DaysOf(ranges...))
	return err
}

// Set is the days, to work with.
func (d Days) Set() sqlgen.Days { return slices.Clone(sqlgen.Days(d)) }

// Span is the least range that holds the days.
func (d Days) Span() audit.Range {
	if len(d) == 0 || d[0].From == sqlgen.Undated {
		return audit.Range{}
	}
	return audit.Range{From: new(d[0].From), To: new(d[len(d)-1].To)}
}
