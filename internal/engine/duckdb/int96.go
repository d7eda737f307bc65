package duckdb

import (
	"context"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
)

// int96Type is an INT96 time read whole. TIMESTAMP drops its nanoseconds, and TIMESTAMP_NS reaches only from 1677 to 2262.
const int96Type = `STRUCT(date DATE, "time" TIME_NS)`

// chooseInt96Type chooses the type that holds all the files' INT96 times, and returns the columns that lose digits if neither does.
func (f *parquetFiles) chooseInt96Type(ctx context.Context) (lossy []string, err error) {
	paths, err := engine.Select[string](ctx, f, "SELECT DISTINCT file_name FROM "+f.schema()+" WHERE type = 'INT96'")
	if err != nil {
		return nil, err
	}
	var fineColumns []string
	anyFar := false
	for _, path := range paths {
		reader := "read_parquet(" + fileList(path) + ", hive_partitioning = false, int96_as = 'struct')"
		columns, err := f.describe(ctx, reader)
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			if !strings.Contains(column.Type, int96Type) {
				continue
			}
			isFine, isFar := int96Tests(column.SQL, column.Type)
			query := fmt.Sprintf("SELECT count_if(%s), count_if(%s) FROM %s AS t", isFine, isFar, reader)
			count, err := engine.SelectOne[struct{ Fine, Far int64 }](ctx, f, query)
			if err != nil {
				return nil, err
			}
			if count.Fine > 0 {
				fineColumns = append(fineColumns, column.Name)
			}
			anyFar = anyFar || count.Far > 0
		}
	}
	if anyFar {
		return fineColumns, nil
	}
	f.int96InNanos = len(fineColumns) > 0
	return nil, nil
}

// int96Tests spells whether a value has digits beyond microseconds, and whether it lies outside the years 1700 to 2199.
// Times within a list or a struct are found in its text.
func int96Tests(value, typeName string) (isFine, isFar string) {
	if typeName == int96Type {
		return fmt.Sprintf(`epoch_ns(%s."time") %% 1000 <> 0`, value), fmt.Sprintf("year(%s.date) NOT BETWEEN 1700 AND 2199", value)
	}
	text := "CAST(" + value + " AS VARCHAR)"
	return fmt.Sprintf(`regexp_matches(%s, 'time'': ''[\d:]+\.\d{7}')`, text),
		fmt.Sprintf(`contains(regexp_replace(%s, '\{''date'': (1[7-9]|2[01])\d\d-\d\d-\d\d,', '', 'g'), '{''date'': ')`, text)
}
