package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// readable is for SQL that a person runs and can adjust, so it lets DuckDB find what the flags do not say of the files' shape.
func (f *textFiles) readable(origin audit.Origin) string {
	if f.label == fileset.StdinName {
		return "'THE_FILE'"
	}
	paths := fileList(f.Paths()...)
	from := "read_csv(" + paths + ", all_varchar = true, union_by_name = true" + f.statedOptions(origin) + ")"
	if f.text.IsJSON() {
		from = "read_json(" + paths + ", union_by_name = true)"
	}
	if f.text.IsJSON() && origin.Records != "" {
		from = fmt.Sprintf("(SELECT unnest(listed) FROM (SELECT unnest(%s) AS listed FROM %s))", Quote(origin.Records), from)
	}
	return f.withNullKeys(f.withMembers(from))
}

// withMembers adds a column for each path.
func (f *textFiles) withMembers(from string) string {
	var members []string
	for _, name := range f.text.Columns {
		holder, path := f.text.Holder(name)
		if holder != "" {
			pointer := jsonPointer(strings.Split(path, "."))
			members = append(members, fmt.Sprintf("TRY_CAST(%s AS JSON) ->> %s AS %s", Quote(holder), pointer, Quote(name)))
		}
	}
	if len(members) == 0 {
		return from
	}
	return fmt.Sprintf("(SELECT *, %s FROM %s)", strings.Join(members, ", "), from)
}

// withNullKeys reads the spellings of NULL in the key, or a view would take keyless rows for the revisions of one key.
func (f *textFiles) withNullKeys(from string) string {
	var parts []string
	for column, name := range f.text.Columns {
		if slices.Contains(f.staged.keysAt, column) {
			parts = append(parts, f.unlessNull(Quote(name))+" AS "+Quote(name))
		}
	}
	if len(parts) == 0 || !f.text.SpellsNull() {
		return from
	}
	return fmt.Sprintf("(SELECT * REPLACE (%s) FROM %s)", strings.Join(parts, ", "), from)
}

func (f *textFiles) unlessNull(value string) string {
	nulls := sqlgen.SpellList(textfile.Nulls(f.rule.Nulls), Literal)
	return fmt.Sprintf("(CASE WHEN CAST(%s AS VARCHAR) NOT IN (%s) THEN %[1]s END)", value, nulls)
}

// statedOptions spells the dialect flags for read_csv.
func (f *textFiles) statedOptions(origin audit.Origin) string {
	var options string
	if strings.EqualFold(origin.Quote, "none") {
		options += ", quote = ''"
	} else if origin.Quote+origin.Escape != "" {
		quote := cmp.Or(origin.Quote, `"`)
		options += ", quote = " + Literal(quote) + ", escape = " + Literal(cmp.Or(origin.Escape, quote))
	}
	if origin.NoHeader {
		options += ", header = false, names = [" + sqlgen.SpellList(f.text.Header(), Literal) + "]"
	}
	return options
}

// ByHand spells out every option of read_csv, as its guesses retype values and drop lines.
func (f *textFiles) ByHand(ctx context.Context, cleanedPath string) (sqlgen.ByHand, error) {
	delimiter, ok := f.text.PlainDelimiter(ctx)
	if !ok || fileset.IsCompressedName(cleanedPath) {
		return sqlgen.ByHand{}, fault.Inputf("only Parquet, and uncompressed UTF-8 CSV with nothing but a header and rows, " +
			"the usual quotes and no path into a cell, can be cleaned by SQL alone, as DuckDB would misread the rest; " +
			"save a plan and run dedupe apply")
	}
	var columns []sqlgen.Column
	var types []string
	for _, name := range f.text.Columns {
		columns = append(columns, newColumn(name, "VARCHAR"))
		types = append(types, Literal(name)+": 'VARCHAR'")
	}
	position := unusedName("unreplay_position", columns)
	asWritten := positioned(f.table.Label, "unreplay_source", columns, position)
	format := "header = true, delim = " + Literal(delimiter)
	return sqlgen.ByHand{
		Load: fmt.Sprintf("SELECT *, row_number() OVER () AS %s FROM read_csv(%s,\n  "+
			"auto_detect = false, hive_partitioning = false, %s, quote = '\"', escape = '\"', "+
			"comment = '', skip = 0,\n  columns = {%s})",
			position, fileList(f.Paths()...), format, strings.Join(types, ", ")),
		Table: positioned(f.table.Label, "unreplay_source", f.withNulls(columns), position),
		Save:  saveStatement(asWritten, "unreplay_cleaned", cleanedPath, "FORMAT csv, HEADER, DELIMITER "+Literal(delimiter)),
	}, nil
}

// withNulls reads the spellings of NULL in the rule's keys and values. Each is added again as it is written, for the payload.
func (f *textFiles) withNulls(columns []sqlgen.Column) []sqlgen.Column {
	read := slices.Clone(columns)
	for i, column := range columns {
		if !slices.Contains(f.staged.keysAt, i) && !slices.Contains(f.staged.valuesAt, i) {
			continue
		}
		read[i].SQL = f.unlessNull(column.SQL)
		if !slices.Contains(f.staged.deliveryAt, i) {
			column.Name = unusedName(column.Name+" as written", read)
			column.Generated = true
			read = append(read, column)
		}
	}
	return read
}
