package warehouse

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Path is where WriteFolder puts the table.
func (t Table) Path(folder string) string { return filepath.Join(folder, t.Name+".csv") }

// WriteFolder writes each table as a CSV file, and returns the statements that load those into "duckdb" or "postgres".
func WriteFolder(folder, engine string, tables []Table) (statements []string, err error) {
	for _, table := range tables {
		file, err := os.Create(table.Path(folder))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(table.WriteCSV(file), file.Close()); err != nil {
			return nil, err
		}
		load := fmt.Sprintf(`COPY "%s" FROM '%s' (FORMAT csv, HEADER true)`, table.Name, strings.ReplaceAll(file.Name(), "'", "''"))
		statements = append(statements, table.Create(engine), load)
	}
	return statements, nil
}
