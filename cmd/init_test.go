package cmd_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

var update = flag.Bool("update", false, "rewrite the JSON Schema, the page of commands and the golden SQL")

const schemaFile = "../docs/unreplay.schema.json"

// meetsSchema checks a configuration as an editor would.
func meetsSchema(t *testing.T, text []byte) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if err := yaml.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	asJSON, _ := json.Marshal(document)
	document, _ = jsonschema.UnmarshalJSON(strings.NewReader(string(asJSON)))
	return schema.Validate(document)
}

func TestSchema(t *testing.T) {
	if *update {
		clitest.Run(t, "init", "--schema", "--output", schemaFile).Want(0)
	}
	if shipped, _ := os.ReadFile(schemaFile); string(shipped) != clitest.Run(t, "init", "--schema").Want(0).Stdout {
		t.Fatalf("%s is out of date; run this test with -update", schemaFile)
	}
	for settings, valid := range map[string]bool{
		`key: [a, b], last: 7d, samples: "${N}", all: true, max_copy_rate: 0.1%, accept: [{code: copies, to: 2026-01-02,
			max: 3, reason: r}]`: true,
		"time_colum: at": false, "fail_on: sometimes": false, "samples: many": false, "format: json": false, "accept: [{code: copies}]": false,
	} {
		if err := meetsSchema(t, []byte("version: 1\ntables: [{name: a, source: a.csv, "+settings+"}]")); (err == nil) != valid {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

// In each table's two rows, # is a time and % a number that differ between deliveries, and @ a time that does not.
func TestInitKnowsTheLoaders(t *testing.T) {
	for name, test := range map[string]struct{ header, row, rule string }{
		"Pub/Sub":        {"subscription_name,message_id,publish_time,event_id,created_at", "s,%,#,e,@", "[event_id] created_at  3"},
		"Pub/Sub, no id": {"subscription_name,message_id,publish_time,data,attributes", "s,7,@,x,{}", "[message_id] publish_time  2"},
		"Airbyte": {"_airbyte_raw_id,_airbyte_extracted_at,_airbyte_meta,_airbyte_generation_id,id,updated_at", "%,#,%,%,e,@",
			"[id] updated_at _airbyte_extracted_at 4"},
		"dlt":           {"order_id,user_id,placed_at,_dlt_load_id,_dlt_id", "e,u,@,%.5,%", "[order_id] placed_at _dlt_load_id 2"},
		"Fivetran":      {"ID,CREATED_AT,_FIVETRAN_DELETED,_FIVETRAN_SYNCED", "e,@,false,#", "[ID] CREATED_AT _FIVETRAN_SYNCED 1"},
		"Segment":       {"id,anonymous_id,received_at,sent_at,timestamp,uuid_ts,loaded_at", "e,a,#,#,@,#,#", "[id] timestamp loaded_at 4"},
		"Snowplow":      {"app_id,etl_tstamp,collector_tstamp,event_id,load_tstamp", "a,#,@,e,#", "[event_id] collector_tstamp load_tstamp 2"},
		"Kafka":         {"event_id,ts,__connect_topic,__connect_partition,__connect_offset", "e,@,t,0,%", "[event_id] ts  3"},
		"Kafka, own id": {"order_id,ts,kafka_topic,kafka_partition,kafka_offset", "e,@,t,0,%", "[order_id] ts  3"},
		"Kafka, no id": {"value,kafka_topic,kafka_partition,kafka_offset,inserted_at", "x,t,0,5,#",
			"[kafka_topic kafka_partition kafka_offset] inserted_at inserted_at 1"},
		"an empty id":   {"event_id,ticket_no,due_date,time", ",9,soon,@", "[ticket_no] time  0"},
		"no id or time": {`colour,"${HOME}: [a]"`, "red,1", "[*]   0"},
	} {
		t.Run(name, func(t *testing.T) {
			text := test.header + "\n"
			for _, n := range []string{"1", "2"} {
				text += strings.NewReplacer("%", n, "#", "2026-09-08 10:0"+n, "@", "2026-09-07 10:00").Replace(test.row) + "\n"
			}
			source := clitest.Write(t, "${orders} #1.csv", text)
			path := filepath.Join(t.TempDir(), "unreplay.yaml")
			clitest.Run(t, "init", source, "--output", path).Want(0, "1 copy and 0 conflicts")
			table := clitest.Run(t, "audit", "--config", path, "--format", "json", "--fail-on", "warning").Want(1).Table()
			if got := fmt.Sprint(table.Key, " ", table.TimeColumn, " ", table.ArrivalColumn, " ", len(table.DeliveryColumns)); got != test.rule ||
				table.Totals.Copies != 1 {
				t.Errorf("got %q and %+v, want %q", got, table.Totals, test.rule)
			}
			written, _ := os.ReadFile(path)
			if err := meetsSchema(t, written); err != nil {
				t.Errorf("%v:\n%s", err, written)
			}
		})
	}
}

func TestTheSchemaReplacesOnlyASchema(t *testing.T) {
	const rows = "event_id\na\n"
	t.Chdir(filepath.Dir(clitest.Write(t, "events.csv", rows)))
	clitest.Run(t, "init", "--schema", "--output", "events.csv").Want(2, "events.csv already exists")
	for range 2 {
		clitest.Run(t, "init", "--schema", "--output=-events.csv").Want(0)
	}
	printed := clitest.Run(t, "init", "--schema", "--output", "-").Want(0, "$schema").Stdout
	for path, want := range map[string]string{"events.csv": rows, "-events.csv": printed} {
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s holds %.40q, with error %v", path, got, err)
		}
	}
}
