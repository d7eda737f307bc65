package duckdb

import (
	"fmt"
	"regexp"
	"slices"
)

// widerTypes lists for each type those that hold all its values exactly. Decimals are judged by their digits.
var widerTypes = map[string][]string{
	"TINYINT":      {"SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE"},
	"SMALLINT":     {"INTEGER", "BIGINT", "FLOAT", "DOUBLE"},
	"INTEGER":      {"BIGINT", "DOUBLE"},
	"UTINYINT":     {"USMALLINT", "UINTEGER", "UBIGINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE"},
	"USMALLINT":    {"UINTEGER", "UBIGINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE"},
	"UINTEGER":     {"UBIGINT", "BIGINT", "DOUBLE"},
	"FLOAT":        {"DOUBLE"},
	"DATE":         {"TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"},
	"TIMESTAMP_MS": {"TIMESTAMP", "TIMESTAMP_NS"},
	// A time that nanoseconds cannot reach fails the query.
	"TIMESTAMP":                {"TIMESTAMP_NS"},
	"TIMESTAMP WITH TIME ZONE": {"TIMESTAMPTZ_NS"},
	"TIME":                     {"TIME_NS"},
}

var integerDigits = map[string]int{
	"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 19, "UTINYINT": 3, "USMALLINT": 5, "UINTEGER": 10, "UBIGINT": 20,
}

// typePart cuts a type into names, plain types and punctuation.
var typePart = regexp.MustCompile(`"[^"]*"|DECIMAL\(\d+,\d+\)|TIME\w* WITH TIME ZONE|\w+|.`)

// fitsIn reports whether every value of one type is kept exactly by another. Nested types must have the same shape.
func fitsIn(narrow, wide string) bool {
	return slices.EqualFunc(typePart.FindAllString(narrow, -1), typePart.FindAllString(wide, -1), partFitsIn)
}

func partFitsIn(narrow, wide string) bool {
	if narrow == wide || slices.Contains(widerTypes[narrow], wide) {
		return true
	}
	wideWhole, wideScale, isDecimal := decimalDigits(wide)
	if whole, isInteger := integerDigits[narrow]; isInteger {
		return isDecimal && whole <= wideWhole
	}
	whole, scale, ok := decimalDigits(narrow)
	return ok && isDecimal && whole <= wideWhole && scale <= wideScale
}

// decimalDigits counts the digits before and after a DECIMAL's point.
func decimalDigits(typeName string) (whole, scale int, ok bool) {
	var width int
	_, err := fmt.Sscanf(typeName, "DECIMAL(%d,%d)", &width, &scale)
	return width - scale, scale, err == nil
}
