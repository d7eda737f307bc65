package sqlcheck

import (
	"regexp"
	"strings"
)

var declaration = regexp.MustCompile(`^DECLARE ((?:\w+, )*\w+) (\w+);`)

// withoutVariables turns a script's variables into NULLs of their types, as the analyzer takes no script.
// A SET becomes a comparison, which checks the value's type. As in BigQuery, a DECLARE must come first.
func withoutVariables(sql string) string {
	match := declaration.FindStringSubmatch(sql)
	if match == nil {
		return sql
	}
	sql = filler.ReplaceAllString(sql[len(match[0]):], "")
	for name := range strings.SplitSeq(match[1], ", ") {
		sql = strings.ReplaceAll(sql, "SET "+name+" =", "SELECT "+name+" =")
		sql = regexp.MustCompile(`\b`+name+`\b`).ReplaceAllString(sql, "CAST(NULL AS "+match[2]+")")
	}
	return withoutVariables(sql)
}
