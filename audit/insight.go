package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// Measure is a column's exact sum as stored and as corrected: without copies, of diff times value in
// a change stream, and of each key's last revision alone.
type Measure struct {
	Stored    json.Number `json:"stored"`
	Corrected json.Number `json:"corrected"`
}

// Resemblance names the column that makes a plain table look like a change stream, or like revisions.
type Resemblance struct {
	DiffColumn     string `json:"diff_column,omitempty"`
	RevisionColumn string `json:"revision_column,omitempty"`
}

// Breakdown is the rows and copies by the values of one column.
type Breakdown struct {
	Column string `json:"column"`
	// Values are those with the largest shares, the most copies first. Others is all the rest.
	Values []Share `json:"values"`
	Others Share   `json:"others"`
	// Dominant is a sentence on the value that stands out, if one does.
	Dominant string `json:"dominant,omitempty"`
}

// Share is what one value has. Value is nil for NULL.
type Share struct {
	Value  *string `json:"value"`
	Rows   int64   `json:"rows"`
	Copies int64   `json:"copies"`
}

// Lateness is how long after their own times the rows that are not copies arrived.
type Lateness struct {
	// Rows is how many have both times.
	Rows int64 `json:"rows"`
	// RecalledRows are in the table's totals by a ledger's counts, and were not measured again.
	RecalledRows  int64 `json:"recalled_rows,omitempty"`
	MedianSeconds int64 `json:"median_seconds"`
	P99Seconds    int64 `json:"p99_seconds"`
	WorstSeconds  int64 `json:"worst_seconds"`
	// DroppedRows, if an allowance was given, is how many came later than that.
	AllowedSeconds int64  `json:"allowed_seconds,omitempty"`
	DroppedRows    *int64 `json:"dropped_rows,omitempty"`
}

// A value dominates the copies if it has dominantShare of them, and at least twice its share of the rows.
// It dominates the rows if it has over half of them, and skewFactor times as many as any other.
const (
	dominantShare = 0.5
	skewFactor    = 3
)

// newBreakdown orders the shares by their copies, and says which stands out.
func newBreakdown(column string, shares []Share, n Totals) *Breakdown {
	b := &Breakdown{Column: column, Values: append([]Share{}, shares...), Others: Share{Rows: n.Rows, Copies: n.Copies}}
	slices.SortStableFunc(b.Values, func(x, y Share) int { return cmp.Or(cmp.Compare(y.Copies, x.Copies), cmp.Compare(y.Rows, x.Rows)) })
	for _, share := range shares {
		b.Others.Rows -= share.Rows
		b.Others.Copies -= share.Copies
	}
	if len(shares) < 2 {
		return b
	}
	name := func(s Share) string {
		if s.Value == nil || *s.Value == "" {
			return "An empty " + column
		}
		return fmt.Sprintf("The %s %q", column, *s.Value)
	}
	byRows := slices.SortedFunc(slices.Values(shares), func(x, y Share) int { return cmp.Compare(y.Rows, x.Rows) })
	top := b.Values[0]
	ofCopies := float64(top.Copies) / float64(n.Copies)
	// Copies swell their own value's rows, so its share is taken without them.
	ofOriginals := float64(top.Rows-top.Copies) / float64(n.Rows-n.Copies)
	if top.Copies > 0 && ofOriginals < 0.75 && ofCopies >= max(dominantShare, min(0.9, 2*ofOriginals)) {
		b.Dominant = fmt.Sprintf("%s has %s of the copies and %s of the rows.",
			name(top), words.Percent(top.Copies, n.Copies), words.Percent(top.Rows, n.Rows))
	} else if 2*byRows[0].Rows > n.Rows && byRows[0].Rows >= skewFactor*byRows[1].Rows {
		b.Dominant = fmt.Sprintf("%s has %s of the rows.", name(byRows[0]), words.Percent(byRows[0].Rows, n.Rows))
	}
	return b
}
