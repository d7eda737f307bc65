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
	// Topic is set if a Kafka topic was asked.
	Topic *TopicOffsets `json:"topic,omitempty"`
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
	// State is in_topic or past_retention, if a topic was asked.
	State string `json:"state,omitempty"`
}

// TopicOffsets sorts the offsets that a table lacks by what their topic says of them.
type TopicOffsets struct {
	// InTopic are lost records that can be replayed, and PastRetention offsets that the topic no longer has. They add up to
	// Missing.Rows, unless the topic has offsets that hold no record: those past retention are then left out, as they may be such.
	InTopic       int64 `json:"in_topic"`
	PastRetention int64 `json:"past_retention"`
	// NotConsumed are still on their way. In a long backlog it counts every offset, whether or not that holds a record.
	NotConsumed int64 `json:"not_consumed"`
	// NoLoss are transaction markers, aborted or compacted records, and tombstones.
	NoLoss int64 `json:"no_loss"`
}
