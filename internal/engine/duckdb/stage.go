package duckdb

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const stagedTable = "unreplay_staged"

// staging is the layout of a scratch table of text records. Packing the payload into one column makes
// a wide file as cheap as a narrow one, and lets a JSON member first appear on the last line.
type staging struct {
	text *textfile.Table
	// forRepair stages each record's digest. An audit has instead the key's hash, and the first few values read as times.
	forRepair bool
	seed      maphash.Seed
	times     int
	// hashesOnly leaves out the key and the payload, and dropsTime the text of each time that the zone reads.
	hashesOnly, dropsTime bool
	wholeRowKey           bool
	// zone reads the times.
	zone zoneOffsets

	// keys, values and delivery are the rule's names, and the *At slices their columns in text: -1 until seen.
	keys, values, delivery       []string
	keysAt, valuesAt, deliveryAt []int
	// traces are the delivery columns that may show a pattern. They are staged beside the payload, which leaves them out.
	traces, nulls []string
	tracesAt      []int
	// known is how many columns text had when they were looked up.
	known int
}

// valueColumns is the one list of the columns that a rule reads as values, and does not just compare. The times are first.
func valueColumns(rule audit.Rule) []string {
	var names []string
	single := []string{rule.TimeColumn, rule.ArrivalColumn, rule.CountColumn, rule.DiffColumn, rule.RevisionColumn, rule.ByColumn}
	for _, name := range append(single, rule.MeasureColumns...) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func newStaging(text *textfile.Table, rule audit.Rule, forRepair bool) staging {
	s := staging{
		text: text, forRepair: forRepair, seed: maphash.MakeSeed(), wholeRowKey: convention.IsWholeRow(rule.Key),
		keys: rule.Key, values: valueColumns(rule), delivery: sqlgen.SetAside(rule), known: -1,
	}
	s.traces = slices.DeleteFunc(slices.Clone(s.delivery), func(name string) bool { return !loader.IsTrace(name) })
	s.nulls = textfile.Nulls(rule.Nulls)
	if !forRepair {
		s.times = len(valueColumns(audit.Rule{TimeColumn: rule.TimeColumn, ArrivalColumn: rule.ArrivalColumn}))
	}
	return s
}

// locateColumns finds the rule's columns again if new ones have appeared.
func (s *staging) locateColumns() {
	if s.known != len(s.text.Columns) {
		s.known = len(s.text.Columns)
		s.keysAt = s.find(s.keys)
		s.valuesAt = s.find(s.values)
		s.deliveryAt = s.find(s.delivery)
		s.tracesAt = s.find(s.traces)
	}
}

func (s *staging) find(names []string) []int {
	at := make([]int, len(names))
	for i, name := range names {
		at[i] = s.text.Column(name)
	}
	return at
}

var (
	digestColumn  = newColumn("digest", "UBIGINT")
	hashColumn    = newColumn("key_hash", "UBIGINT")
	payloadColumn = newColumn("payload", "VARCHAR")
)

func timeCell(i int) sqlgen.Column  { return newColumn(fmt.Sprintf("time_%d", i), "BIGINT") }
func valueCell(i int) sqlgen.Column { return newColumn(fmt.Sprintf("value_%d", i), "VARCHAR") }
func traceCell(i int) sqlgen.Column { return newColumn(fmt.Sprintf("trace_%d", i), "VARCHAR") }
func keyCell(i int) sqlgen.Column   { return newColumn(fmt.Sprintf("key_%d", i), "VARCHAR") }

func cells(cell func(int) sqlgen.Column, n int) []sqlgen.Column {
	columns := make([]sqlgen.Column, n)
	for i := range columns {
		columns[i] = cell(i)
	}
	return columns
}

// columns lists what is stored, in the order that rowBatch.Add fills it.
func (s *staging) columns() []sqlgen.Column {
	columns := []sqlgen.Column{newColumn("position", "BIGINT"), hashColumn}
	if s.forRepair {
		columns[1] = digestColumn
	}
	columns = slices.Concat(columns, cells(timeCell, s.times), cells(valueCell, len(s.values)))
	if s.hashesOnly {
		return columns
	}
	return append(slices.Concat(columns, cells(keyCell, len(s.keys)), cells(traceCell, len(s.traces))), payloadColumn)
}

// table describes the staged rows by the columns of the text.
func (s *staging) table(name string) sqlgen.Table {
	s.locateColumns()
	packed := &sqlgen.StagedText{Key: cells(keyCell, len(s.keys)), Payload: payloadColumn, Digest: digestColumn}
	if !s.forRepair {
		packed.KeyHash = hashColumn.SQL
	}
	if s.hashesOnly {
		packed.Compared = comparedTable
	}
	// The engine splits a payload once for all its parts, where split_part would scan it for each. The padding restores empty last cells.
	parts := fmt.Sprintf("string_split(t.payload || repeat(chr(%d), %d), chr(%[1]d))", textfile.CellSeparator, len(s.text.Columns))
	var columns []sqlgen.Column
	for at, name := range s.text.Columns {
		column := newColumn(name, "VARCHAR")
		column.SQL = fmt.Sprintf("%s[%d]", parts, at+1)
		if !slices.Contains(s.deliveryAt, at) {
			packed.Parts = append(packed.Parts, column)
		}
		if loader.IsTrace(name) {
			packed.Traces = append(packed.Traces, s.trace(column, at))
		}
		if i := slices.Index(s.valuesAt, at); i >= 0 {
			column.SQL = valueCell(i).SQL
			if i < s.times {
				column.Parsed = timeCell(i).SQL
			}
			if i == 0 && s.dropsTime { // A time with no text still counts as a value.
				column.SQL = fmt.Sprintf("COALESCE(%s, CASE WHEN %s <> 0 THEN 'a time' END)", column.SQL, column.Parsed)
			}
		}
		columns = append(columns, column)
	}
	table := positioned(name, name, columns, "position")
	table.StagedText = packed
	table.ExactNames = s.text.IsJSON()
	return table
}

// trace reads a column from its own cell, or else from the payload, where a JSON string has its quotes and NULL is spelled out.
func (s *staging) trace(part sqlgen.Column, at int) sqlgen.Column {
	if i := slices.Index(s.tracesAt, at); i >= 0 {
		part.SQL = traceCell(i).SQL
		return part
	}
	part.SQL = fmt.Sprintf(`(CASE WHEN %s NOT IN (%s) THEN TRIM(%[1]s, '"') END)`, part.SQL, sqlgen.SpellList(s.nulls, Literal))
	return part
}
