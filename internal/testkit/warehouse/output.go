package warehouse

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
)

// WriteCSV writes a header and then the rows in the order they landed. An empty cell is NULL.
func (t Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(bufio.NewWriterSize(w, 1<<16))
	record := names(t.columns)
	if err := out.Write(record); err != nil {
		return err
	}
	for _, r := range t.feed.written() {
		for i, c := range t.columns {
			record[i] = c.text(r)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Create returns the statements that make the empty table in "duckdb" or "postgres", ready for COPY.
// It panics on any other engine.
func (t Table) Create(engine string) string {
	if engine != "duckdb" && engine != "postgres" {
		panic("warehouse: no DDL for the engine " + engine)
	}
	var sequence string
	var parts []string
	for _, c := range t.columns {
		definition := c.sqlType
		switch {
		case c.generated != "" && engine == "postgres":
			definition = c.generated
		case c.generated != "":
			sequence = fmt.Sprintf("CREATE SEQUENCE %s_seq;\n", t.Name)
			definition += fmt.Sprintf(" DEFAULT nextval('%s_seq')", t.Name)
		case c.fallback != "":
			definition += " DEFAULT " + c.fallback
		case c.sqlType == "jsonb" && engine == "duckdb":
			definition = "json"
		}
		parts = append(parts, fmt.Sprintf(`"%s" %s`, c.name, definition))
	}
	for _, u := range t.unique {
		parts = append(parts, fmt.Sprintf(`%s ("%s")`, u.kind, strings.Join(names(u.columns), `", "`)))
	}
	return fmt.Sprintf("%sCREATE TABLE \"%s\" (\n  %s\n);\n", sequence, t.Name, strings.Join(parts, ",\n  "))
}

func names(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}
