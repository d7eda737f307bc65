package bigquery

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// NameOf implements engine.Namer. It takes any dataset of the table's project.
func (t *table) NameOf(_ context.Context, text string) (sqlgen.Name, error) {
	rest, inProject := strings.CutPrefix(text, t.name.Project+".")
	if !inProject || !strings.Contains(rest, ".") {
		rest = text
	}
	name := sqlgen.Name{Schema: t.name.Dataset, Table: rest}
	if dataset, table, qualified := strings.Cut(rest, "."); qualified {
		name = sqlgen.Name{Schema: dataset, Table: table}
	}
	if !plainName.MatchString(name.Schema) || !plainName.MatchString(name.Table) {
		return name, fault.Inputf("%q is not TABLE or DATASET.TABLE in the project %s", text, t.name.Project)
	}
	return name, nil
}

// IsView implements engine.ViewTeller.
func (t *table) IsView() bool { return isView(t.resource.Type) }
