package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// liveRows is the rows of a snapshot that no delete has removed.
type liveRows struct {
	*iceberg.Contents
	// numbers has each data file's. A row's id is that, and in its last rowBits its position.
	numbers map[*iceberg.File]int64
	// from has the table's columns and the hidden ones.
	from string
	// deleted is a table of the other rows' ids, or empty if the snapshot has no deletes.
	deleted string
}

func numberInOrder(files []*iceberg.File) map[*iceberg.File]int64 {
	numbers := map[*iceberg.File]int64{}
	for number, file := range files {
		numbers[file] = int64(number)
	}
	return numbers
}

func (r *liveRows) firstRow(file *iceberg.File) int64 { return r.numbers[file] << rowBits }

func (t *icebergTable) readLive(ctx context.Context, contents *iceberg.Contents, schema *format.Schema, numbers map[*iceberg.File]int64,
) (*liveRows, error) {
	if err := contents.CheckReadable(); err != nil {
		return nil, fault.Inputf("%s cannot be read: %w", t.table.Label, err)
	}
	if err := t.readFooters(ctx, contents); err != nil {
		return nil, err
	}
	rows := &liveRows{Contents: contents, numbers: numbers}
	order := map[*iceberg.File]int{}
	for i, file := range contents.Data {
		order[file] = i
		if i > 0 && contents.CompareCommits(contents.Data[i-1], file) == 0 {
			order[file] = order[contents.Data[i-1]]
		}
	}
	all, err := t.union(contents.Data, func(p projection) (selected []string, err error) {
		for _, field := range schema.Fields() {
			value, err := p.column(field)
			if err != nil {
				return nil, err
			}
			selected = append(selected, value+" AS "+Quote(field.Name))
		}
		commit := p.perFile(func(file *iceberg.File) string { return strconv.Itoa(order[file]) })
		return append(selected, rows.rowID(p)+" AS "+t.hidden.row, rows.fileNumber(p)+" AS "+t.hidden.file, commit+" AS "+t.hidden.commit), nil
	})
	if err != nil {
		return nil, err
	}
	rows.from = all
	if len(contents.Data) == 0 {
		empty, err := nullFields(schema.Fields())
		rows.from = fmt.Sprintf("(SELECT %s, 0 AS %s, 0 AS %s, 0 AS %s WHERE FALSE)", empty, t.hidden.row, t.hidden.file, t.hidden.commit)
		return rows, err
	}
	if len(contents.Deletes) == 0 {
		return rows, nil
	}
	t.scratchTables++
	rows.deleted = fmt.Sprint("temp.main.unreplay_deleted_", t.scratchTables)
	rows.from = fmt.Sprintf("(SELECT r.* FROM %s AS r ANTI JOIN %s AS d ON d.row_id = r.%s)", all, rows.deleted, t.hidden.row)
	return rows, t.listDeleted(ctx, rows)
}

func (t *icebergTable) readFooters(ctx context.Context, contents *iceberg.Contents) error {
	if err := t.mirror.Fetch(ctx, contents.Data, iceberg.NoField); err != nil {
		return err
	}
	if err := t.mirror.Fetch(ctx, contents.Deletes, iceberg.EveryField); err != nil {
		return err
	}
	if t.mirror.IsRemote() {
		// It would keep the holes of a copy after they have been filled.
		if err := t.Exec(ctx, "SET enable_external_file_cache = false"); err != nil {
			return err
		}
	}
	return contents.ReadFooters(ctx, slices.Concat(contents.Data, contents.Deletes), t.mirror.Path)
}

func (r *liveRows) fileNumber(p projection) string {
	first := r.numbers[p.files[0]]
	for i, file := range p.files {
		if r.numbers[file] != first+int64(i) {
			return "CAST(" + p.perFile(func(file *iceberg.File) string { return fmt.Sprint(r.numbers[file]) }) + " AS BIGINT)"
		}
	}
	return fmt.Sprintf("(CAST(file_index AS BIGINT) + %d)", first)
}

func (r *liveRows) rowID(p projection) string {
	return fmt.Sprintf("((%s << %d) + file_row_number)", r.fileNumber(p), rowBits)
}

// reader leaves folder names alone. A path that is listed twice is read twice.
func (t *icebergTable) reader(files []*iceberg.File, options string) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = t.mirror.Path(file)
	}
	return "read_parquet(" + fileList(paths...) + ", hive_partitioning = false" + options + ")"
}

// union selects from all the files, in one way for each shape of them.
func (t *icebergTable) union(files []*iceberg.File, selection func(projection) ([]string, error)) (string, error) {
	var groups []projection
	places := map[string]int{}
	for _, file := range files {
		key := fmt.Sprint(file.SpecID(), " ", file.Footer.Shape)
		if _, found := places[key]; !found {
			places[key] = len(groups)
			groups = append(groups, projection{metadata: t.contents.Metadata})
		}
		groups[places[key]].files = append(groups[places[key]].files, file)
	}
	var selects []string
	for _, group := range groups {
		selected, err := selection(group)
		if err != nil {
			return "", fault.Inputf("%s cannot be read: %w", group.files[0].FilePath(), err)
		}
		var names []string
		for place := range group.files[0].Footer.Children {
			names = append(names, fmt.Sprint("c", place))
		}
		selects = append(selects, fmt.Sprintf("SELECT %s FROM %s AS f(%s)",
			strings.Join(selected, ", "), t.reader(group.files, ""), strings.Join(names, ", ")))
	}
	return "(" + strings.Join(selects, "\nUNION ALL ") + ")", nil
}

// positionsIn lists in order a file's rows that are in a table of row ids.
func (t *icebergTable) positionsIn(ctx context.Context, table string, rows *liveRows, file *iceberg.File) ([]int64, error) {
	if table == "" {
		return nil, nil
	}
	return t.listedWithin(ctx, table, sqlgen.Extent{First: rows.firstRow(file), Rows: file.Count()})
}
