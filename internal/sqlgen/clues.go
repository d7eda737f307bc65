package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
)

// Compares lists the payload's columns beyond the key.
func (s *Source) Compares() []Column {
	return slices.DeleteFunc(slices.Clone(s.parts), func(c Column) bool { return s.keyIsPayload() || slices.Contains(s.Rule.Key, c.Name) })
}

// partsNamed picks some of the payload's columns, in the table's order.
func (s *Source) partsNamed(names []string) []Column {
	return slices.DeleteFunc(slices.Clone(s.parts), func(c Column) bool { return !slices.Contains(names, c.Name) })
}

func (s *Source) identityOf(names ...string) string { return s.identity(s.partsNamed(names)) }

// TwinColumns sorts the payload's columns for Twins.
type TwinColumns struct {
	// Versions tell a key's events apart, as its time does unless IgnoreTime is set.
	Versions   []string
	IgnoreTime bool
	// Content is the event's own, and Loads say which load brought it.
	Content, Loads []string
	// Arrivals also say which load brought it, but only to about a minute, as the rows of one load land a moment apart.
	Arrivals []string
}

// Twins compares the rows that have one key and one moment.
func (s *Source) Twins(days Days, repeats Window, columns TwinColumns) string {
	moment := s.Moment()
	if columns.IgnoreTime {
		moment = "0"
	}
	loads := s.partsNamed(columns.Loads)
	arrival := cmp.Or(s.Arrival(), "0")
	for _, name := range columns.Arrivals {
		if name == s.Rule.ArrivalColumn {
			arrival = s.toTheMinute(name).SQL
		} else {
			loads = append(loads, s.toTheMinute(name))
		}
	}
	carry := []Term{
		{"moment", moment},
		{"version", s.identityOf(columns.Versions...)},
		{"content", s.identityOf(columns.Content...)},
		{"load_id", s.identity(loads)},
		{"arrival", arrival},
	}
	return Render(s.Dialect, "twins", selection{Source: s, scope: only(days).Within(repeats), Carry: carry})
}

// toTheMinute cuts a time's text after its minutes, or a count since 1970 after its hundreds of seconds.
func (s *Source) toTheMinute(name string) Column {
	text := s.Dialect.Text(s.Column(name))
	return Column{Name: name, Kind: KindText, SQL: fmt.Sprintf("SUBSTR(%s, 1, CASE WHEN %[1]s LIKE '%%:%%' THEN 16 ELSE 8 END)", text)}
}

// Serial tests whether a payload column numbers the rows.
func (s *Source) Serial(days Days, name string) string {
	return s.query("serial", only(days), Term{"number", s.payloadNumber(name)})
}

// NumberRuns says how the numbers in some payload columns run within each key.
func (s *Source) NumberRuns(days Days, repeats Window, names []string) string {
	return s.query("number_runs", only(days).Within(repeats), numbered("number", SpellEach(names, s.payloadNumber))...)
}

func (s *Source) payloadNumber(name string) string {
	column := s.Column(name)
	if s.StagedText != nil {
		column.SQL = fmt.Sprintf(`TRIM(%s, '"')`, column.SQL) // A JSON string is packed with its quotes.
	}
	return s.Dialect.Number(column)
}

// ExtraPayloads counts, by day, the payloads after each key's first.
func (s *Source) ExtraPayloads(days Days, repeats Window) string {
	return s.query("extra_payloads", only(days).Within(repeats))
}

// Rekeyed counts, by day, the keys whose content another key has too, and the values of some columns that might be ids.
func (s *Source) Rekeyed(days Days, content, ids []string) string {
	carry := numbered("id", SpellEach(ids, func(name string) string { return s.identityOf(name) }))
	rows := selection{Source: s, scope: only(days), Carry: carry}
	return rows.render("rekeyed", struct{ Content string }{s.identityOf(content...)})
}

// TotalLabels counts the undated rows whose key says that they are a total.
func (s *Source) TotalLabels() string {
	rows := selection{Source: s, scope: only(UndatedDays())}
	return rows.render("total_labels", struct{ Label string }{s.Dialect.Text(s.key[0])})
}

// TotalSums adds up each measure over the rows that could be totals.
func (s *Source) TotalSums() string {
	var carry []Term
	for _, name := range s.Rule.MeasureColumns {
		sum := Column{SQL: "SUM(" + s.Dialect.Number(s.Column(name)) + ")", Kind: KindNumber}
		carry = append(carry, Term{name, s.Dialect.Text(sum)})
	}
	return s.query("total_sums", only(UndatedDays()), carry...)
}
