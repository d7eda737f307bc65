package audit

// PatternKind names the way in which copies repeat their originals.
type PatternKind string

// The kinds of pattern.
const (
	// PatternSameOffsets is one record of a topic written twice, and PatternNewOffsets one event in two records.
	PatternSameOffsets PatternKind = "same_offsets"
	PatternNewOffsets  PatternKind = "new_offsets"
	// PatternRepeatedBatch is most of a load written twice, under its own id or a new one.
	PatternRepeatedBatch PatternKind = "repeated_batch"
	// PatternRetries is copies that landed within a minute of the row before them.
	PatternRetries PatternKind = "retries"
	// PatternSeveral is a few of the others, which cover an incident only between them.
	PatternSeveral PatternKind = "several"
)

// Pattern is what the rows alone show of how an incident's copies came about. It is not proof.
type Pattern struct {
	Kind     PatternKind `json:"kind"`
	Sentence string      `json:"sentence"`
	// Copies is how many of the incident's fit it, and Share is that as a part of 1.
	Copies int64   `json:"copies"`
	Share  float64 `json:"share"`
	// Ranges and Batches are those with the most copies. MoreRanges and MoreBatches count the rest.
	Ranges      []OffsetRange `json:"ranges,omitempty"`
	MoreRanges  int64         `json:"more_ranges,omitempty"`
	Batches     []Batch       `json:"batches,omitempty"`
	MoreBatches int64         `json:"more_batches,omitempty"`
	// Parts are the patterns of PatternSeveral, the largest first.
	Parts []Pattern `json:"parts,omitempty"`
}

// OffsetRange is a run of offsets that copies have, with both ends included. Topic is empty if no column names it.
type OffsetRange struct {
	Topic     string `json:"topic,omitempty"`
	Partition string `json:"partition"`
	From      int64  `json:"from"`
	To        int64  `json:"to"`
	Copies    int64  `json:"copies"`
}

// Batch is a load that wrote copies. Repeats is the load that had written those rows before, which may have the same id.
type Batch struct {
	ID      string `json:"id"`
	Repeats string `json:"repeats"`
	Copies  int64  `json:"copies"`
}

func (t *Table) addPatterns(patterns map[Date]Pattern) {
	for i, incident := range t.Incidents {
		if pattern, found := patterns[incident.From]; found {
			t.Incidents[i].Pattern = &pattern
		}
	}
}
