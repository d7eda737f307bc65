package bqtest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// Scan is what one reference to a table reads: some columns, of the rows that pruning leaves.
type Scan struct {
	Table   string
	Columns []string
	Rows    int64
	// bytes holds the size of each of Columns.
	bytes []int64
}

// scans models BigQuery's pruning, which goes only by conditions that compare the bare partition column with literals.
func (e *execution) scans(ctx context.Context, ns nodes) ([]Scan, error) {
	var found []Scan
	for i, n := range ns {
		if n.kind == group {
			nested, err := e.scans(ctx, n.kids)
			if err != nil {
				return nil, err
			}
			found = append(found, nested...)
		}
		tableName, ok := ns.tableAt(i)
		if !ok || !ns.at(i-1).is("FROM") {
			continue
		}
		table := e.Table(tableName)
		if table == nil {
			return nil, notFound(tableName)
		}
		scan, err := e.scan(ctx, tableName, table, ns, ns[i+5:])
		if err != nil {
			return nil, err
		}
		found = append(found, scan)
	}
	return found, nil
}

func (e *execution) scan(ctx context.Context, tableName string, table *bq.Table, query, after nodes) (Scan, error) {
	column := partitionColumn(table)
	conditions := []string{"TRUE"}
	if end := slices.IndexFunc(after, func(n node) bool { return n.is("GROUP", "UNION") }); end >= 0 {
		after = after[:end]
	}
	if after.index("OR") < 0 {
		for i, n := range after {
			if after.at(i-1).is("WHERE", "AND") && n.kind == group && prunes(n.kids, column) {
				conditions = append(conditions, e.translate(nodes{n}))
			}
		}
	}
	if table.RequirePartitionFilter && len(conditions) == 1 {
		return Scan{}, invalid("Cannot query over table '%s' without a filter over column(s) '%s' "+
			"that can be used for partition elimination", tableName, column)
	}
	scan, sizes := Scan{Table: tableName}, []string{"COUNT(*)"}
	for _, field := range table.Schema.Fields {
		if !after.startsWith("AS T") || mentions(query, field.Name) {
			size := fmt.Sprintf("COALESCE(SUM(2 + strlen(CAST(%s AS VARCHAR))), 0)", duckdb.Quote(field.Name))
			if slices.Contains([]string{"INTEGER", "FLOAT", "TIMESTAMP", "DATE", "DATETIME"}, field.Type) {
				size = "8 * COUNT(*)"
			}
			scan.Columns = append(scan.Columns, field.Name)
			sizes = append(sizes, "CAST("+size+" AS BIGINT)")
		}
	}
	scan.bytes = make([]int64, len(scan.Columns))
	targets := []any{&scan.Rows}
	for i := range scan.bytes {
		targets = append(targets, &scan.bytes[i])
	}
	meter := fmt.Sprintf("SELECT %s FROM %s AS t WHERE %s",
		strings.Join(sizes, ", "), duckdb.Quote(tableName), strings.Join(conditions, " AND "))
	if known, ok := e.metered[meter]; ok {
		return known, nil
	}
	err := e.conn.QueryRowContext(ctx, meter).Scan(targets...)
	e.metered[meter] = scan
	return scan, err
}

// prunes reports whether a condition holds nothing but the column, literals and comparisons.
func prunes(ns nodes, column string) bool {
	return column != "" && !slices.ContainsFunc(ns, func(n node) bool {
		switch {
		case n.kind == group:
			return !prunes(n.kids, column)
		case n.kind == text || n.text == column || strings.Trim(n.text, "0123456789") == "":
			return false
		}
		return !n.is("T", ".", "-", "<", "<=", ">", ">=", "=", "AND", "OR", "IS", "NULL", "TIMESTAMP", "DATE", "DATETIME")
	})
}

// mentions reports whether a query reads t.column, outside any subquery that has a table of its own.
func mentions(ns nodes, column string) bool {
	for i, n := range ns {
		_, ownTable := n.kids.tableAt(n.kids.index("FROM") + 1)
		if (n.text == column && ns.at(i-1).is(".") && ns.at(i-2).is("T")) || (!ownTable && mentions(n.kids, column)) {
			return true
		}
	}
	return false
}

// processed is the bytes of a statement's scans. BigQuery counts a column once, however often it is read.
func (s *Server) processed(scans []Scan) (total int64) {
	largest := map[[2]string]int64{}
	for _, scan := range scans {
		for i, column := range scan.Columns {
			key := [2]string{scan.Table, column}
			largest[key] = max(largest[key], scan.bytes[i])
		}
	}
	for _, bytes := range largest {
		total += bytes * max(1, s.Inflate)
	}
	return total
}

// billed rounds up to whole MiB, and to the minimum.
func billed(processed int64) int64 { return max(10, (processed+1<<20-1)>>20) << 20 }
