package warehouse_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/warehouse"
)

func TestTheRuleGivesTheCopies(t *testing.T) {
	for seed, rows := range []int{1, 100, 100, 300, 300, 1000, 1000, 4000} {
		for _, table := range warehouse.Generate(uint64(seed), 40, rows) {
			t.Run(fmt.Sprintf("seed %d %s %s", seed, table.Name, table.Kind), func(t *testing.T) { checkTruth(t, table) })
		}
	}
}

func checkTruth(t *testing.T, table warehouse.Table) {
	records, err := csv.NewReader(strings.NewReader(text(t, table))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	header, records := records[0], records[1:]
	payloads := map[string]string{}
	var copies int64
	for _, record := range records {
		if table.Time != "" {
			cell(t, header, record, table.Time)
		}
		if len(table.Key) == 0 {
			continue
		}
		key, payload := identify(t, table, header, record)
		earlier, seen := payloads[key]
		if seen && earlier != payload {
			t.Fatalf("the key %s has two payloads: %s and %s", key, earlier, payload)
		}
		if seen {
			copies++
		}
		payloads[key] = payload
	}
	if copies != table.Copies || int64(len(records)) != table.Rows {
		t.Errorf("found %d copies in %d rows, want %d in %d", copies, len(records), table.Copies, table.Rows)
	}
	if strings.HasPrefix(table.Kind, "healthy/") != (copies == 0) {
		t.Errorf("found %d copies, which the kind denies", copies)
	}
}

func identify(t *testing.T, table warehouse.Table, header, record []string) (key, payload string) {
	for i, name := range header {
		if !slices.Contains(table.Delivery, name) {
			payload += record[i] + "|"
		}
	}
	if table.Key[0] == "*" {
		return payload, payload
	}
	for _, path := range table.Key {
		key += cell(t, header, record, path) + "|"
	}
	return key, payload
}

// cell reads a column or a member of its JSON, which must have a value.
func cell(t *testing.T, header, record []string, path string) string {
	name, member, nested := strings.Cut(path, ".")
	value := record[slices.Index(header, name)]
	if nested {
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(value), &object); err != nil {
			t.Fatal(err)
		}
		value = string(object[member])
	}
	if value == "" || value == "null" {
		t.Fatalf("%s has no value in %q", path, record)
	}
	return value
}

func text(t *testing.T, table warehouse.Table) string {
	var out strings.Builder
	if err := table.WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheSeedDecidesEverything(t *testing.T) {
	dump := func(seed uint64) string {
		var out strings.Builder
		for _, table := range warehouse.Generate(seed, 30, 200) {
			fmt.Fprintln(&out, table.Kind, table.Key, table.Create("postgres"), table.Create("duckdb"), text(t, table))
		}
		return out.String()
	}
	first := dump(1)
	if dump(1) != first {
		t.Error("one seed gave two warehouses")
	}
	if dump(2) == first {
		t.Error("two seeds gave one warehouse")
	}
}

func TestHalfAreFaultyAndAQuarterMasked(t *testing.T) {
	names := map[string]bool{}
	var faulty, masked int
	for _, table := range warehouse.Generate(1, 1000, 100) {
		names[table.Name] = true
		if table.Copies > 0 {
			faulty++
		}
		if table.Masked {
			masked++
		}
	}
	if len(names) != 1000 || faulty != 500 || masked != 250 {
		t.Errorf("got %d names, %d faulty and %d masked, want 1000, 500 and 250", len(names), faulty, masked)
	}
}

func BenchmarkFiveMillionRows(b *testing.B) {
	for b.Loop() {
		var rows int64
		for _, table := range warehouse.Generate(1, 30, 180_000) {
			if err := table.WriteCSV(io.Discard); err != nil {
				b.Fatal(err)
			}
			rows += table.Rows
		}
		b.ReportMetric(float64(rows), "rows")
	}
}
