package bigquery

import (
	"fmt"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// wideRepair is an apply on a table whose columns have names of 12 characters.
func wideRepair(columns int) (*table, sqlgen.Script) {
	t := &table{name: TableName{"p", "d", "t"}, resource: &bq.Table{Schema: &bq.TableSchema{}}}
	for i := range columns {
		t.resource.Schema.Fields = append(t.resource.Schema.Fields, &bq.TableFieldSchema{Name: fmt.Sprintf("column_%05d", i), Type: "STRING"})
	}
	t.table = describe(t.name, t.resource)
	t.table.Guard = t.guard()
	repair := sqlgen.Repair{
		Source: sqlgen.NewSource(t.table, audit.Rule{Key: []string{"column_00000"}}), Conflicts: dedupe.KeepAll,
		Range: sqlgen.AllDays(), Repeats: sqlgen.Window{Days: sqlgen.AllDays()}, Checksum: "1",
	}
	record := strings.Repeat(`{"name":"column_00000","type":"STRING"},`, columns)
	return t, repair.Apply(sqlgen.Entry{Record: record})
}

func TestAScriptThatIsTooLongIsRefused(t *testing.T) {
	if _, script := wideRepair(3000); len(script.Text()) > longestScript {
		t.Errorf("3,000 columns make %d characters", len(script.Text()))
	}
	table, script := wideRepair(5000)
	_, err := table.EstimateScript(t.Context(), script)
	if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), "its 5,000 columns") {
		t.Errorf("got error %v", err)
	}
}
