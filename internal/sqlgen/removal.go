package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
)

// Review is what to find out about the rows to remove, beside the rows that stay in their place.
type Review struct {
	// Delivery names the columns in which to count the values that only a removed row has.
	Delivery []string
	// Pairs is how many pairs of rows to list, and Shown names their columns.
	Pairs int
	Shown []string
}

// Removal counts and checksums the rows that a repair would remove.
// The review reads no column that the checksum does not, and so adds nothing to a bill.
func (s *Source) Removal(scope Scope, conflicts dedupe.Conflicts, review Review) string {
	unread := "0"
	if s.Rule.TimeFormat != "" && s.Rule.ArrivalColumn == "" {
		unread = fmt.Sprintf("CASE WHEN %s IS NULL AND NOT (%s) THEN 1 ELSE 0 END", s.Moment(), s.isEmpty(s.Column(s.Rule.TimeColumn)))
	}
	partition := "0"
	if s.Partitioning != nil {
		partition = s.Partitioning.ID
	}
	hasValue := func(name string) string { return "CASE WHEN " + s.isEmpty(s.Column(name)) + " THEN 0 ELSE 1 END" }
	filled := numbered("filled", SpellEach(review.Delivery, hasValue))
	rows := selection{Source: s, scope: scope, conflicts: conflicts}
	rows.Carry = append([]Term{{"digest", s.Digest()}, {"unread", unread}, {"partition_id", partition}}, filled...)
	if rows.OneRowPerKey() {
		rows.Carry = append(rows.Carry, s.tieBreakers()...)
	}
	if review.Pairs > 0 {
		rows.Carry = append(rows.Carry, Term{"shown", s.joinValues(review.Shown)})
	}
	return rows.render("plan", struct {
		Filled []Term
		Pairs  int
	}{filled, review.Pairs})
}

// tieBreakers order a table's rows as its delivery columns do, and each is NULL where its column is.
func (s *Source) tieBreakers() []Term {
	if s.Position != "" {
		return nil
	}
	var values []string
	for _, column := range s.delivery {
		value := When(s.Dialect.Text(column)+" IS NOT NULL", s.Dialect.Sortable([]Column{column})[0])
		if column.StoredAs != "" {
			values = slices.Insert(values, 0, value)
		} else {
			values = append(values, value)
		}
	}
	return numbered("tie_breaker", values)
}

// PreferredWithNulls is Preferred with every NULL put FIRST or LAST. The ranking must carry tieBreakers.
func (q selection) PreferredWithNulls(place string) string {
	direction := " NULLS " + place
	if q.conflicts == dedupe.KeepLast {
		direction = " DESC" + direction
	}
	var terms []string
	for _, term := range append(q.Source.Order(), q.tieBreakers()...) {
		if !term.isDelivery() {
			terms = append(terms, term.Name+direction)
		}
	}
	return strings.Join(append(terms, "key_id"), ", ")
}

// In joined values, each starts with LabelSeparator, and then with valueMark unless it is NULL.
const valueMark = "="

func (s *Source) joinValues(names []string) string {
	d := s.Dialect
	values := make([]string, len(names))
	for i, name := range names {
		text := d.Text(s.Column(name))
		values[i] = fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE CONCAT(%s, REPLACE(%[1]s, %[2]s, %[4]s)) END",
			text, d.Literal(LabelSeparator), d.Literal(LabelSeparator+valueMark), d.Literal(`\x1f`))
	}
	return "CONCAT(" + strings.Join(values, ", ") + ")"
}

// SplitPair reads the first value of a row of Removal, and returns false unless it is a pair. NULL is nil.
func SplitPair(text string) (stays, goes []*string, isPair bool) {
	joined, isPair := strings.CutPrefix(text, "pair"+LabelSeparator)
	if !isPair {
		return nil, nil, false
	}
	var values []*string
	for marked := range strings.SplitSeq(joined, LabelSeparator) {
		value, hasValue := strings.CutPrefix(marked, valueMark)
		if hasValue {
			values = append(values, &value)
		} else {
			values = append(values, nil)
		}
	}
	return values[:len(values)/2], values[len(values)/2:], true
}
