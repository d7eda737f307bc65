package duckdb

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// parquetFiles are read in place.
type parquetFiles struct {
	files
	// lossy says which columns DuckDB cannot read exactly. It is empty if there are none.
	lossy string
	// int96InNanos is set if INT96 times need more than microseconds.
	int96InNanos bool
}

func openParquet(ctx context.Context, common files) (engine.Files, error) {
	f := &parquetFiles{files: common}
	var err error
	f.table, err = f.readParquet(ctx, f.label, f.set.Files)
	if err != nil {
		return nil, err
	}
	f.blame = f.nameUndecodable
	lossy, err := f.chooseInt96Type(ctx)
	if err != nil {
		return nil, err
	}
	if f.int96InNanos {
		f.table, err = f.readParquet(ctx, f.label, f.set.Files)
		if err != nil {
			return nil, err
		}
	}
	tooPrecise, err := engine.Select[string](ctx, f, `SELECT name FROM `+f.schema()+`
		WHERE precision > 38 OR (logical_type LIKE '%NANOS=Nano%' AND duckdb_type NOT LIKE '%NS')`)
	if err != nil {
		return nil, err
	}
	lossy = append(lossy, tooPrecise...)
	if len(lossy) > 0 {
		slices.Sort(lossy)
		f.lossy = fmt.Sprintf("%s cannot be read exactly (nanoseconds, or more than 38 digits), so different rows may look equal",
			words.List(slices.Compact(lossy), 5))
		f.notes = append(f.notes, f.lossy+".")
	}
	return f, nil
}

func (f *parquetFiles) schema() string { return "parquet_schema(" + fileList(f.set.Paths()...) + ")" }

// reader turns DuckDB's own reading of folder names off, as it would overwrite a column of the same name.
func (f *parquetFiles) reader(paths ...string) string { return f.readerOf(fileList(paths...)) }

func (f *parquetFiles) readerOf(list string) string {
	options := "union_by_name = true, hive_partitioning = false"
	if f.int96InNanos {
		options += ", int96_as = 'timestamp_ns'"
	}
	return "read_parquet(" + list + ", " + options + ")"
}

// listOf spells the files for a reader. Copies of objects go in a variable, as SQL may be shown, and their paths mean nothing to a user.
func (f *parquetFiles) listOf(ctx context.Context, set []fileset.File) (string, error) {
	list := fileList(fileset.Set{Files: set}.Paths()...)
	if f.mirror == nil {
		return list, nil
	}
	f.mirror.lists++
	name := fmt.Sprintf("unreplay_objects_%d", f.mirror.lists)
	return "getvariable(" + Literal(name) + ")", f.Exec(ctx, "SET VARIABLE "+name+" = "+list)
}

var listVariable = regexp.MustCompile(`getvariable\('unreplay_objects_\d+'\)`)

func (f *parquetFiles) readParquet(ctx context.Context, label string, set []fileset.File) (sqlgen.Table, error) {
	types, err := f.columnTypes(ctx, set)
	if err != nil {
		return sqlgen.Table{}, err
	}
	list, err := f.listOf(ctx, set)
	if err != nil {
		return sqlgen.Table{}, err
	}
	reader := f.readerOf(list)
	columns, err := f.describe(ctx, reader)
	if err != nil {
		return sqlgen.Table{}, err
	}
	for _, column := range columns {
		if err := checkNothingLost(column, types[strings.ToLower(column.Name)]); err != nil {
			return sqlgen.Table{}, err
		}
	}
	for _, virtual := range []string{"file_index", "file_row_number"} {
		if unusedName(virtual, columns) != virtual {
			return sqlgen.Table{}, fault.Inputf("%s has a column %s, which hides the position of its rows; rename that column", label, virtual)
		}
	}
	selected := []string{"*"}
	for _, name := range folderNames(set) {
		values := sqlgen.SpellList(set, func(file fileset.File) string { return folderValue(file, name) })
		column := newColumn(unusedName(name, columns), "VARCHAR")
		columns = append(columns, column)
		selected = append(selected, fmt.Sprintf("[%s][CAST(file_index AS BIGINT) + 1] AS %s", values, Quote(column.Name)))
	}
	position := unusedName("unreplay_position", columns)
	from := fmt.Sprintf("(SELECT %s, (CAST(file_index AS BIGINT) << %d) + file_row_number AS %s FROM %s)",
		strings.Join(selected, ", "), rowBits, position, reader)
	table := positioned(label, from, columns, position)
	table.Readable = "read_parquet(" + fileList(f.Paths()...) + ", union_by_name = true)"
	return table, nil
}

// typeInFile is a type that a column has, and the first file in which it does.
type typeInFile struct{ typeName, path string }

// columnTypes lists the types of each column, by its name in lower case.
func (f *parquetFiles) columnTypes(ctx context.Context, set []fileset.File) (map[string][]typeInFile, error) {
	types := map[string][]typeInFile{}
	for _, file := range set {
		columns, err := f.describe(ctx, f.reader(file.Path))
		if err != nil && ctx.Err() == nil && !isOutOfMemory(err) && !strings.Contains(err.Error(), "Permission denied") {
			return nil, fault.Inputf("%s cannot be read as Parquet (%w)", file.Name(), err)
		}
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			name := strings.ToLower(column.Name)
			known := slices.ContainsFunc(types[name], func(s typeInFile) bool { return s.typeName == column.Type })
			// A column that holds only NULL has no type to disagree by.
			if !known && column.Type != `"NULL"` {
				types[name] = append(types[name], typeInFile{column.Type, file.Name()})
			}
		}
	}
	return types, nil
}

// checkNothingLost refuses a column whose type for all the files could merge values that differ in one.
func checkNothingLost(column sqlgen.Column, types []typeInFile) error {
	for i, own := range types {
		if len(types) > 1 && !fitsIn(own.typeName, column.Type) {
			first, other := types[0], types[max(i, 1)]
			return fault.Inputf("column %q is %s in %s and %s in %s, and reading both as %s could change values; "+
				"audit files of one schema at a time", column.Name, first.typeName, first.path, other.typeName, other.path, column.Type)
		}
	}
	return nil
}

func folderNames(set []fileset.File) []string {
	var names []string
	for _, file := range set {
		for _, folder := range file.Folders {
			if !slices.Contains(names, folder.Name) {
				names = append(names, folder.Name)
			}
		}
	}
	return names
}

// folderValue spells the value of a file's folder of that name, or of each if there are several.
func folderValue(file fileset.File, name string) string {
	var values []string
	for _, folder := range file.Folders {
		if folder.Name == name {
			values = append(values, folder.Value)
		}
	}
	if values == nil {
		return "NULL"
	}
	return Literal(strings.Join(values, "/"))
}

func (f *parquetFiles) CheckRepair(context.Context) error {
	if f.lossy != "" {
		return fault.Refusedf("cannot repair %s: %s; export it again with types that hold the values", f.table.Label, f.lossy)
	}
	return nil
}

func (f *parquetFiles) WriteSurvivors(ctx context.Context, path string) error {
	survivors := fmt.Sprintf("(SELECT * FROM %s AS t WHERE %s NOT IN (SELECT row_id FROM %s))",
		f.table.From, f.table.Position, sqlgen.RemovalTable)
	err := f.Exec(ctx, saveStatement(f.table, survivors, path, "FORMAT parquet"))
	if !f.reduceMemoryAfter(ctx, err) {
		return err
	}
	// Long rows can be neither sorted nor held 122,880 to a row group. One thread reads them in their order.
	return f.Exec(ctx, fmt.Sprintf("COPY (SELECT %s FROM %s AS t) TO %s (FORMAT parquet, ROW_GROUP_SIZE 2048)",
		columnList(f.table.Columns), survivors, Literal(absolute(path))))
}

// saveStatement writes the rows of from, which has the table's columns, in the table's order.
func saveStatement(table sqlgen.Table, from, path, options string) string {
	return fmt.Sprintf("COPY (SELECT %s FROM %s AS t ORDER BY %s) TO %s (%s)",
		columnList(table.Columns), from, table.Position, Literal(absolute(path)), options)
}

func (f *parquetFiles) Reread(ctx context.Context, path string) (sqlgen.Table, []string, error) {
	table, err := f.readParquet(ctx, path, []fileset.File{{Path: path}})
	if err != nil {
		return table, nil, err
	}
	for _, column := range f.table.Columns {
		// A column of nothing but NULL is written with some type. The proofs show that it still holds nothing.
		if !slices.ContainsFunc(table.Columns, func(c sqlgen.Column) bool {
			return c.Name == column.Name && (c.Type == column.Type || column.Type == `"NULL"`)
		}) {
			return table, nil, fault.Refusedf("the cleaned file does not keep column %q as %s", column.Name, column.Type)
		}
	}
	if len(table.Columns) != len(f.table.Columns) {
		return table, nil, fault.Refusedf("the cleaned file has columns that the source lacks")
	}
	notes, err := f.compareForms(ctx, path)
	if folders := len(folderNames(f.set.Files)); folders > 0 {
		names := f.table.Names()[len(f.table.Columns)-folders:]
		notes = append(notes, "The cleaned file keeps the values of the source's folders as columns: "+words.List(names, 5)+".")
	}
	return table, notes, err
}

// compareForms says what a rewrite changed beyond the values: how columns are declared, and the metadata.
func (f *parquetFiles) compareForms(ctx context.Context, path string) ([]string, error) {
	var notes []string
	for _, form := range []struct{ query, note string }{
		{"SELECT name, type, repetition_type, converted_type, field_id FROM parquet_schema(%s) WHERE type IS NOT NULL",
			"The cleaned file has the same values, but declares %s differently (name, storage type, nullability or field id)."},
		{"SELECT CAST(key AS VARCHAR) AS name FROM parquet_kv_metadata(%s)", "The cleaned file lacks the source's metadata %s."},
	} {
		lost := fmt.Sprintf(form.query+" EXCEPT "+form.query, fileList(f.set.Paths()...), fileList(path))
		names, err := engine.Select[string](ctx, f, "SELECT DISTINCT name FROM ("+lost+") ORDER BY name")
		if err != nil {
			return nil, err
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(form.note, words.List(names, 5)))
		}
	}
	return notes, nil
}

func (f *parquetFiles) ByHand(_ context.Context, cleanedPath string) (sqlgen.ByHand, error) {
	table := f.table
	table.From = "unreplay_source"
	return sqlgen.ByHand{
		Load: "SELECT * FROM " + listVariable.ReplaceAllLiteralString(f.table.From, fileList(f.Paths()...)), Table: table,
		Save: saveStatement(table, "unreplay_cleaned", cleanedPath, "FORMAT parquet"),
	}, nil
}
