package bqtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// catalog stands for any view of the schema. Reading one is billed the minimum.
const catalog = "INFORMATION_SCHEMA"

// Statement is one statement of a job, with its price on demand.
type Statement struct {
	// SQL is in DuckDB's spelling.
	SQL               string
	Scans             []Scan
	Processed, Billed int64
}

// Scan is what one reference to a table reads: some columns, of every row in the partitions that pruning leaves.
type Scan struct {
	Table   string
	Columns []string
	// Partitions holds their ids. A table that is not partitioned has one, which is empty.
	Partitions []string
	Rows       int64
}

// cell is a column of a partition, the least that can be billed.
type cell struct{ table, partition, column string }

// meter prices a statement. It pays once for each cell that any of its references reads. DML that changes
// rows also pays for every column of the partitions that it changes.
func (e *execution) meter(ctx context.Context, ns nodes) (Statement, error) {
	m := measurer{execution: e, partitions: map[string][]string{}, sizes: map[cell]int64{}}
	statement := Statement{SQL: e.translate(ns)}
	tables := map[string]bool{}
	for _, r := range references(ns) {
		table := cmp.Or(e.Table(r.table), e.temporary[r.table])
		switch {
		case table == nil && strings.Contains(r.table, "."):
			return statement, notFound("Table " + r.table)
		case table != nil:
			scan, err := m.scan(ctx, r, table)
			if err != nil {
				return statement, err
			}
			statement.Scans = append(statement.Scans, scan)
		case r.table != catalog:
			continue
		}
		tables[r.table] = true
	}
	if e.Unmetered {
		return statement, nil
	}
	read, err := m.bytesRead(ctx, statement.Scans)
	if err != nil {
		return statement, err
	}
	isOfData := func(scan Scan) bool { return !strings.HasSuffix(scan.Table, "."+sqlgen.LogTable) }
	ofLog, err := m.bytesRead(ctx, slices.DeleteFunc(slices.Clone(statement.Scans), isOfData))
	if err != nil {
		return statement, err
	}
	rewritten, err := m.bytesRewritten(ctx, ns, statement.Scans)
	statement.Processed = (read-ofLog+rewritten)*max(1, e.Inflate) + ofLog
	statement.Billed = statement.Processed
	if !e.NoMinimum {
		const mib = 1 << 20
		statement.Billed = max(10*int64(len(tables)), (statement.Processed+mib-1)/mib) * mib
	}
	return statement, err
}

// measurer remembers what it has measured for one statement.
type measurer struct {
	*execution
	// partitions is by the query that lists them. In sizes, the column "" holds the number of rows.
	partitions map[string][]string
	sizes      map[cell]int64
}

func (m measurer) scan(ctx context.Context, r reference, table *bq.Table) (Scan, error) {
	column := partitionColumn(table)
	pruning := r.pruning(r.filter, column)
	if table.RequirePartitionFilter && pruning == nil {
		return Scan{}, invalid("Cannot query over table '%s' without a filter over column(s) '%s' "+
			"that can be used for partition elimination", r.table, column)
	}
	scan := Scan{Table: r.table}
	for _, field := range table.Schema.Fields {
		if r.reads(field.Name) {
			scan.Columns = append(scan.Columns, field.Name)
		}
	}
	if m.Unmetered {
		return scan, nil
	}
	rows := fmt.Sprintf("(SELECT %s AS _id FROM %s)", partitionID(table), duckdb.Quote(r.table))
	if pruning != nil {
		rows = fmt.Sprintf("(SELECT _id, unnest(%s) AS %s FROM (SELECT %s AS _id, %[2]s AS _value FROM %[4]s)) AS %s WHERE %s",
			valuesToTry(table), duckdb.Quote(column), partitionID(table), duckdb.Quote(r.table), cmp.Or(r.alias, "t"), m.translate(pruning))
	}
	var err error
	scan.Partitions, err = m.listPartitions(ctx, "_id", "FROM "+rows)
	if err == nil {
		err = m.measure(ctx, r.table, nil)
	}
	for _, id := range scan.Partitions {
		scan.Rows += m.sizes[cell{r.table, id, ""}]
	}
	return scan, err
}

// valuesToTry lists a row's _value and both ends of its partition, as pruning goes by what a partition could hold.
func valuesToTry(table *bq.Table) string {
	if byRange := table.RangePartitioning; byRange != nil {
		return fmt.Sprintf("[_value, COALESCE(TRY_CAST(_id AS BIGINT), _value), COALESCE(TRY_CAST(_id AS BIGINT) + %d, _value)]",
			byRange.Range.Interval-1)
	}
	if table.TimePartitioning.Field == "" {
		return "[_value]"
	}
	return fmt.Sprintf("[_value, cast_to_type(date_trunc('%s', _value), _value), "+
		"cast_to_type(date_trunc('%[1]s', _value) + INTERVAL 1 %[1]s - INTERVAL 1 MICROSECOND, _value)]", table.TimePartitioning.Type)
}

func (m measurer) listPartitions(ctx context.Context, id, from string) ([]string, error) {
	query := fmt.Sprintf("SELECT list(DISTINCT COALESCE(%s, '')) %s", id, from)
	if known, ok := m.partitions[query]; ok {
		return known, nil
	}
	var found any
	err := m.conn.QueryRowContext(ctx, query).Scan(&found)
	values, _ := found.([]any)
	ids := make([]string, len(values))
	for i, value := range values {
		ids[i] = fmt.Sprint(value)
	}
	slices.Sort(ids)
	m.partitions[query] = ids
	return ids, err
}

// measure learns the rows of a table, and the sizes of some of its columns, in every partition.
func (m measurer) measure(ctx context.Context, tableName string, columns []string) error {
	table := cmp.Or(m.Table(tableName), m.temporary[tableName])
	var names, sizes []string
	for _, field := range append([]*bq.TableFieldSchema{{}}, table.Schema.Fields...) {
		// The size in no partition marks a column as measured.
		mark := cell{tableName, "none", field.Name}
		if _, known := m.sizes[mark]; known || (field.Name != "" && !slices.Contains(columns, field.Name)) {
			continue
		}
		m.sizes[mark] = 0
		size := "1"
		if field.Name != "" {
			size = sizeOf(duckdb.Quote(field.Name), field, field.Mode == "REPEATED")
		}
		names, sizes = append(names, field.Name), append(sizes, "CAST(SUM("+size+") AS BIGINT)")
	}
	if len(names) == 0 {
		return nil
	}
	rows, err := m.conn.QueryContext(ctx, fmt.Sprintf("SELECT COALESCE(%s, ''), [%s] FROM %s GROUP BY 1",
		partitionID(table), strings.Join(sizes, ", "), duckdb.Quote(tableName)))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		var values []any
		if err := rows.Scan(&id, &values); err != nil {
			return err
		}
		for i, name := range names {
			m.sizes[cell{tableName, id, name}], _ = values[i].(int64)
		}
	}
	return rows.Err()
}

func (m measurer) bytesRead(ctx context.Context, scans []Scan) (total int64, err error) {
	counted := map[cell]bool{}
	for _, scan := range scans {
		if err := m.measure(ctx, scan.Table, scan.Columns); err != nil {
			return 0, err
		}
		for _, id := range scan.Partitions {
			for _, column := range scan.Columns {
				if read := (cell{scan.Table, id, column}); !counted[read] {
					counted[read] = true
					total += m.sizes[read]
				}
			}
		}
	}
	return total, nil
}

// bytesRewritten is the size of the partitions in which a DELETE finds rows. For a dry run, an UPDATE and
// a MERGE that does more than insert, it is that of all the target's partitions that pruning leaves.
func (m measurer) bytesRewritten(ctx context.Context, ns nodes, scans []Scan) (int64, error) {
	if ns.index("DELETE") < 0 && ns.index("UPDATE") < 0 {
		return 0, nil
	}
	target := scans[0]
	table := cmp.Or(m.Table(target.Table), m.temporary[target.Table])
	target.Columns = nil
	for _, field := range table.Schema.Fields {
		target.Columns = append(target.Columns, field.Name)
	}
	if ns.startsWith("DELETE") && !m.job.DryRun {
		var err error
		if target.Partitions, err = m.listPartitions(ctx, partitionID(table), m.translate(ns[1:])); err != nil {
			return 0, err
		}
	}
	return m.bytesRead(ctx, []Scan{target})
}
