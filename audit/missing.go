package audit

import "time"

// Missing is what a table lacks, by another source's keys or by the holes in a counter. Its counts are exact.
type Missing struct {
	// Alone is set by audit missing, which counts no copies and judges no day.
	Alone bool `json:"alone,omitempty"`
	// Against is the other source, without any password, or is empty if there was none.
	Against      string `json:"against,omitempty"`
	AgainstTable string `json:"against_table,omitempty"`
	// SequenceColumn is the counter, and SequenceBy the columns within whose values it counts.
	SequenceColumn string   `json:"sequence_column,omitempty"`
	SequenceBy     []string `json:"sequence_by,omitempty"`
	// Rows counts the distinct keys or numbers that the table lacks, and ExtraRows the keys that only it has.
	Rows      int64 `json:"rows"`
	ExtraRows int64 `json:"extra_rows"`
	// Ranges are a counter's holes. If there are very many, it has the largest.
	Ranges []MissingRange `json:"ranges"`
}

// MissingRange is a run of numbers that a counter skips, both ends included.
type MissingRange struct {
	By   map[string]string `json:"by"`
	From int64             `json:"from"`
	To   int64             `json:"to"`
	// TimeBefore and TimeAfter are those of the rows on either side, if there are such rows and they have times.
	TimeBefore time.Time `json:"time_before,omitzero"`
	TimeAfter  time.Time `json:"time_after,omitzero"`
}
