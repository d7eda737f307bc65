package duckdb

import (
	"fmt"
	"strings"
)

// guard is a condition that the table has the columns that it has now, and nothing that a repair must refuse.
func (db *database) guard() string {
	columns := make([]string, len(db.table.Columns))
	for i, column := range db.table.Columns {
		columns[i] = fmt.Sprintf("[%s, %s]", Literal(column.Name), Literal(column.Type))
	}
	conditions := []string{fmt.Sprintf("(SELECT list([column_name, column_type]) FROM (DESCRIBE SELECT * FROM %s)) = [%s]",
		db.table.From, strings.Join(columns, ", "))}
	for _, obstacle := range db.obstacles() {
		conditions = append(conditions, "NOT EXISTS ("+obstacle.query+")")
	}
	return strings.Join(conditions, "\nAND ")
}
