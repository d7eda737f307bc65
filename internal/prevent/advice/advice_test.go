package advice

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
)

func withCopies(origin audit.Origin, flags ...string) audit.Table {
	in := audit.Input{Origin: origin, Rule: audit.Rule{Key: []string{"id"}}, Totals: audit.Totals{Rows: 9, Copies: 3}, HistoryFlags: flags}
	table := audit.Analyze(in, audit.Options{})
	for kind := range remedies {
		table.Incidents = append(table.Incidents, audit.Incident{Cause: audit.Cause{Kind: kind}})
	}
	return table
}

func TestAdviceFitsTheSource(t *testing.T) {
	postgres := audit.Origin{Source: "postgres://db/shop", Table: "public.orders"}
	const google = `Dataflow|Pub/Sub|Cloud Monitoring|--subscription|gcloud|Storage Write`
	for name, c := range map[string]struct {
		table      audit.Table
		has, lacks string
	}{
		"PostgreSQL": {withCopies(postgres), "unreplay prevent postgres://db/shop --table public.orders --key id", google},
		"DuckDB":     {withCopies(audit.Origin{Source: "w.duckdb", Table: "main.t"}), "unreplay prevent w.duckdb --table main.t", google},
		"a file":     {withCopies(audit.Origin{Source: "events.csv"}), "Files cannot refuse a row", google + "|unreplay prevent"},
		"BigQuery":   {withCopies(audit.Origin{Source: "bq://p.d.t"}), "Storage Write API", "unique index"},
		"Pub/Sub into PostgreSQL": {withCopies(postgres, "--subscription", "s", "--project", "p"),
			"unreplay audit pipeline --subscription s --project p", "Storage Write"},
	} {
		text := fmt.Sprint(For(c.table), c.table.Skipped)
		if found := regexp.MustCompile(c.lacks).FindString(text); found != "" || !strings.Contains(text, c.has) {
			t.Errorf("%s: want %q and not %q in %s", name, c.has, found, text)
		}
	}
}

func TestRowsThatMayBeSeparateEventsAreNotKeptOut(t *testing.T) {
	for name, change := range map[string]func(*audit.Input){
		"no copies":       func(in *audit.Input) { in.Totals.Copies = 0 },
		"a guess":         func(in *audit.Input) { in.KeyIsGuess = true },
		"no id":           func(in *audit.Input) { in.Rule.Key = []string{"*"} },
		"a hot key":       func(in *audit.Input) { in.Totals.HotKeys = 1 },
		"a shared key":    func(in *audit.Input) { in.Hints.Clues.SharedKeys = 5 },
		"a change stream": func(in *audit.Input) { in.LooksLike.DiffColumn = "diff" },
	} {
		in := audit.Input{Origin: audit.Origin{Source: "bq://p.d.t"}, Rule: audit.Rule{Key: []string{"id"}}}
		in.Totals = audit.Totals{Rows: 9, Copies: 3}
		change(&in)
		if command := audit.Analyze(in, audit.Options{}).PreventCommand; command != "" {
			t.Errorf("%s: got %s", name, command)
		}
	}
}
