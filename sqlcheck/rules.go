package sqlcheck

import (
	"fmt"
	"strings"

	gsql "github.com/goccy/go-googlesql"
)

// checkWindows allows only strings in PARTITION BY. The analyzer accepts arrays and structs there,
// which BigQuery refuses; a string is safe whatever the column's type. Times, which BigQuery
// can group by, may follow the strings, so that a filter on one can pass through the window.
func checkWindows(node gsql.ResolvedNode) error {
	if window, ok := node.(*gsql.ResolvedWindowPartitioning); ok {
		for i, key := range must(window.PartitionByList()) {
			typ := must(key.Type())
			isTime := must(typ.IsTimestamp()) || must(typ.IsDatetime()) || must(typ.IsDate())
			if !must(typ.IsString()) && (i == 0 || !isTime) {
				return fmt.Errorf("a window's PARTITION BY must be a STRING, not %s", must(typ.DebugString(false)))
			}
		}
	}
	for _, child := range must(node.GetChildNodes()) {
		if err := checkWindows(child); err != nil {
			return err
		}
	}
	return nil
}

var reservedPrefixes = []string{"_PARTITION", "_TABLE_", "_FILE_", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER"}

// checkColumnName refuses the names that BigQuery keeps for pseudo-columns, in a table or a result.
func checkColumnName(name string) error {
	for _, prefix := range reservedPrefixes {
		if strings.HasPrefix(strings.ToUpper(name), prefix) {
			return fmt.Errorf("column %s needs another name: the prefix %s is reserved", name, prefix)
		}
	}
	return nil
}
