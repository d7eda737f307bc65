package duckdb

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// When DuckDB stores a run of a column that holds nothing but NaN, it turns -nan into nan. A quarantine may be
// such a run, so a table's checksum leaves that sign out.

// mostNaNColumns bounds the combinations of lost signs that are tried.
const mostNaNColumns = 5

var floatType = regexp.MustCompile(`\b(FLOAT|DOUBLE)\b`)

// spellNaN returns a column's text with each NaN in it spelled one way.
func spellNaN(column sqlgen.Column, spelling string) string {
	text := dialect{}.Text(column)
	switch {
	case !floatType.MatchString(column.Type):
		return text
	case column.Kind == sqlgen.KindNumber:
		return fmt.Sprintf("CASE WHEN isnan(%s) THEN '%s' ELSE %s END", column.SQL, spelling, text)
	}
	return fmt.Sprintf(`regexp_replace(%s, '(^|[\[ =({])-?nan\b', '\1%s', 'g')`, text, spelling)
}

// RestateChecksum returns the table's checksum if stored is that of the same rows with the signs of their NaNs,
// as older plans have it. Otherwise it returns stored.
func (db *database) RestateChecksum(ctx context.Context, table sqlgen.Table, stored string) (string, error) {
	withNaN, err := db.columnsWithNaN(ctx, table)
	if err != nil || len(withNaN) == 0 {
		return stored, err
	}
	sums := []string{"SUM(" + db.dialect.Digest(table.Columns) + ")"}
	// Each bit of lost says that a column has lost its signs. The last bit stands for all further columns too.
	for lost := range 1 << min(len(withNaN), mostNaNColumns) {
		digest := digestOf(table.Columns, func(column sqlgen.Column) string {
			bit := min(slices.Index(withNaN, column.Name), mostNaNColumns-1)
			if bit >= 0 && lost>>bit&1 == 1 {
				return spellNaN(column, "-nan")
			}
			return db.dialect.Text(column)
		})
		sums = append(sums, "SUM("+digest+")")
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS t", strings.Join(sums, ", "), table.From)
	checksums, err := engine.SelectOne[[]string](ctx, db, query)
	if err != nil || !slices.Contains(checksums, stored) {
		return stored, err
	}
	return checksums[0], nil
}

func (db *database) columnsWithNaN(ctx context.Context, table sqlgen.Table) ([]string, error) {
	var names []string
	for _, column := range table.Columns {
		if !floatType.MatchString(column.Type) {
			continue
		}
		query := fmt.Sprintf("SELECT 1 FROM %s AS t WHERE contains(%s, 'nan') LIMIT 1", table.From, db.dialect.Text(column))
		rows, err := db.Query(ctx, query)
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			names = append(names, column.Name)
		}
	}
	return names, nil
}
