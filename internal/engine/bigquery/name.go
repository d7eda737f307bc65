package bigquery

import (
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
)

// Scheme starts the name of a BigQuery source.
const Scheme = "bq://"

// TableName is a table's full name.
type TableName struct{ Project, Dataset, Table string }

// A project may be scoped by a domain, as in example.com:project, so a name is read from the right.
var tableName = regexp.MustCompile(`^([\w.:-]+)[.:](\w+)\.([^.:/$@` + "`" + `\\\x00-\x1f]+)$`)

// ParseName reads bq://project.dataset.table, or project:dataset.table after the scheme.
func ParseName(source string) (TableName, error) {
	match := tableName.FindStringSubmatch(strings.Trim(strings.TrimPrefix(source, Scheme), "`"))
	if match == nil {
		return TableName{}, fault.Inputf("write a BigQuery table as %sproject.dataset.table", Scheme)
	}
	return TableName{match[1], match[2], match[3]}, nil
}

func (n TableName) String() string { return n.Project + "." + n.Dataset + "." + n.Table }
