package bqtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"
	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// Error is a failure as BigQuery reports it.
type Error struct {
	Status          int
	Reason, Message string
}

func (e Error) Error() string { return e.Message }

func invalid(format string, args ...any) Error {
	return Error{400, "invalidQuery", fmt.Sprintf(format, args...)}
}
func notFound(what string) Error { return Error{404, "notFound", "Not found: " + what} }

func asError(err error) Error {
	if failure, ok := errors.AsType[Error](err); ok {
		return failure
	}
	if errors.Is(err, context.Canceled) {
		return Error{499, "stopped", "Job execution was cancelled: User requested cancellation"}
	}
	if strings.Contains(err.Error(), "Conflict on") {
		return invalid("Transaction is aborted due to concurrent update against table")
	}
	return invalid("%v", err)
}

// execution is one job's run, on a connection of its own.
type execution struct {
	*Server
	job           *Job
	conn          *sql.Conn
	inTransaction bool
	rowCount      int64
	// temporary holds the job's temporary tables, by name.
	temporary map[string]*bq.Table
	variables map[string]variable
}

// execute runs a job's statements in turn, or for a dry run only prices and checks the first.
func (s *Server) execute(ctx context.Context, job *Job) error {
	ns, err := parse(job.SQL)
	if err != nil {
		return err
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // That rolls back an open transaction, as the end of a job does.
	e := &execution{Server: s, job: job, conn: conn, temporary: map[string]*bq.Table{}, variables: map[string]variable{}}
	for _, statement := range ns.split(";") {
		if err := e.run(ctx, statement); err != nil || job.DryRun {
			return err
		}
	}
	return nil
}

func (e *execution) run(ctx context.Context, ns nodes) error {
	if ns.startsWith("DECLARE") {
		e.declare(ns[1:])
		return nil
	}
	ns = e.withValues(ns)
	charge, err := e.meter(ctx, ns)
	if err != nil {
		return err
	}
	e.job.Scans = append(e.job.Scans, charge.Scans...)
	e.job.Processed += charge.Processed
	for _, scan := range charge.Scans {
		_, hasPolicy := e.policies.Load(scan.Table)
		e.job.isHidden = e.job.isHidden || hasPolicy
	}
	if e.job.DryRun {
		_, err := e.conn.ExecContext(ctx, "EXPLAIN "+e.translate(ns))
		return err
	}
	if err := e.hook(ctx, e.translate(ns)); err != nil {
		return err
	}
	if limit := e.job.MaxBytesBilled; limit > 0 && e.job.Billed+charge.Billed > limit {
		return Error{400, "bytesBilledLimitExceeded",
			fmt.Sprintf("Query exceeded limit for bytes billed: %d. %d or higher required.", limit, charge.Billed)}
	}
	e.job.Billed += charge.Billed
	e.job.Statements = append(e.job.Statements, charge)
	if err := e.dispatch(ctx, ns); err != nil || !ns.startsWith("COMMIT") {
		return err
	}
	return e.hook(ctx, AfterCommit)
}

func (e *execution) dispatch(ctx context.Context, ns nodes) error {
	dropped, isDrop := ns.tableAt(2)
	isDrop = isDrop && ns.startsWith("DROP")
	switch {
	case e.inTransaction && (isDrop || ns.startsWith("CREATE TABLE") || ns.startsWith("ALTER") || ns.startsWith("BEGIN")):
		return invalid("DDL statements are not supported in a transaction, except for those creating or dropping temporary tables")
	case ns.startsWith("CREATE TABLE"):
		return e.createTable(ctx, ns)
	case ns.startsWith("ALTER TABLE"):
		tableName, _ := ns.tableAt(2)
		altered := *e.Table(tableName)
		setOptions(&altered, ns)
		e.setTable(tableName, &altered)
		return nil
	case ns.startsWith("SET"):
		return e.set(ctx, ns[1].text, ns[3:])
	case ns.startsWith("ASSERT"):
		var holds sql.NullBool
		if err := e.conn.QueryRowContext(ctx, "SELECT "+e.translate(ns[1:2])).Scan(&holds); err != nil || holds.Bool {
			return err
		}
		return invalid("%s at [1:1]", ns[3].text)
	case ns.startsWith("SELECT"), ns.startsWith("WITH"):
		return e.query(ctx, ns)
	case ns.startsWith("DELETE"):
		return e.delete(ctx, ns)
	case ns.startsWith("INSERT") && ns.at(7).kind != group:
		return invalid("this stand-in needs INSERT to list its columns, as an ingestion-time table does")
	}
	result, err := e.conn.ExecContext(ctx, e.translate(ns))
	if err != nil {
		return err
	}
	e.inTransaction = ns.startsWith("BEGIN") || (e.inTransaction && !ns.startsWith("COMMIT"))
	if isDrop {
		e.setTable(dropped, nil)
	}
	if ns.startsWith("CREATE TEMP TABLE") {
		return e.describeTemporary(ctx, ns[3].text)
	}
	e.rowCount, err = result.RowsAffected()
	return err
}

func (e *execution) createTable(ctx context.Context, ns nodes) error {
	ifMissing := ns.startsWith("CREATE TABLE IF")
	at := map[bool]int{false: 2, true: 5}[ifMissing]
	tableName, _ := ns.tableAt(at)
	if e.Table(tableName) != nil && ifMissing {
		return nil
	}
	table, columns := parseTable(ns[at+5:])
	table.TableReference = &bq.TableReference{ProjectId: ns[at].text, DatasetId: ns[at+2].text, TableId: ns[at+4].text}
	table.Location = Location
	if _, err := e.conn.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", duckdb.Quote(tableName), columns)); err != nil {
		return err
	}
	e.setTable(tableName, table)
	return nil
}

func (e *execution) delete(ctx context.Context, ns nodes) error {
	tableName, _ := ns.tableAt(2)
	var inBuffer bool
	matched := fmt.Sprintf("SELECT COUNT(*), COALESCE(bool_or(%s), false) %s", buffered, e.translate(ns[1:]))
	if err := e.conn.QueryRowContext(ctx, matched).Scan(&e.rowCount, &inBuffer); err != nil {
		return err
	}
	if inBuffer {
		return invalid("UPDATE or DELETE statement over table %s would affect rows in the streaming buffer, which is not supported",
			tableName)
	}
	_, err := e.conn.ExecContext(ctx, e.translate(ns))
	return err
}

// query keeps a result of integers, decimals and strings, which is all that is ever asked for.
func (e *execution) query(ctx context.Context, ns nodes) error {
	rows, err := e.conn.QueryContext(ctx, e.translate(ns))
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	e.job.schema, e.job.rows = &bq.TableSchema{}, nil
	for i, column := range columns {
		field := &bq.TableFieldSchema{Name: fmt.Sprintf("f%d_", i), Type: "STRING"}
		if typeName := column.DatabaseTypeName(); strings.Contains(typeName, "INT") {
			field.Type = "INTEGER"
		} else if strings.HasPrefix(typeName, "DECIMAL") {
			field.Type = "BIGNUMERIC"
		}
		e.job.schema.Fields = append(e.job.schema.Fields, field)
	}
	for rows.Next() {
		row, targets := &bq.TableRow{}, []any{}
		for range columns {
			cell := &bq.TableCell{}
			row.F, targets = append(row.F, cell), append(targets, &cell.V)
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for _, cell := range row.F {
			if number, ok := cell.V.(driver.Decimal); ok {
				cell.V = number.String()
			} else if cell.V != nil {
				cell.V = fmt.Sprint(cell.V)
			}
		}
		e.job.rows = append(e.job.rows, row)
	}
	return rows.Err()
}

func (s *Server) tablesIn(dataset string) []*bq.Table {
	return slices.DeleteFunc(s.Tables(), func(table *bq.Table) bool {
		return table.TableReference.ProjectId+"."+table.TableReference.DatasetId != dataset
	})
}

// informationSchema has a query for each view of a dataset's INFORMATION_SCHEMA.
func (s *Server) informationSchema(dataset string) map[string]string {
	columns := "SELECT '' AS table_name, '' AS column_name, '' AS is_system_defined WHERE false"
	partitions := "SELECT '' AS table_name, '' AS partition_id, now() AS last_modified_time, 0 AS total_rows WHERE false"
	for _, table := range s.tablesIn(dataset) {
		id := table.TableReference.TableId
		addRow := " UNION ALL SELECT " + duckdb.Literal(id)
		for _, field := range table.Schema.Fields {
			columns += fmt.Sprintf("%s, %s, 'NO'", addRow, duckdb.Literal(field.Name))
		}
		if partitionColumn(table) == loadTime {
			columns += fmt.Sprintf("%s, '%s', 'YES'", addRow, loadTime)
		}
		partitions += fmt.Sprintf("%s, %s, max(%s), count(*) FILTER (NOT %s) FROM %s GROUP BY 2",
			addRow, partitionID(table), written, buffered, duckdb.Quote(dataset+"."+id))
	}
	return map[string]string{"COLUMNS": columns, "PARTITIONS": partitions}
}
