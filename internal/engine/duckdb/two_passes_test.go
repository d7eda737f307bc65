package duckdb_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// busyWeeks has copies, conflicts, keyless and undated rows, and a day on which rows come again under new keys.
func busyWeeks(random *rand.Rand, layouts ...string) [][]string {
	copiesIn := []int{1, 20, 20, 1 << 30}[random.IntN(4)]
	rows := [][]string{{"id", "org", "at", "amount", "loaded"}}
	for i := range 35 * 24 {
		at := time.Date(2026, 8, 1, i, 0, 0, random.IntN(1e9), time.UTC)
		spelled := at.Format(oneOf(random, layouts...))
		row := []string{fmt.Sprint("e", i), fmt.Sprint(i % 3), spelled, fmt.Sprint(i), at.Add(time.Hour).Format(time.RFC3339)}
		if random.IntN(40) == 0 {
			row[0], row[1] = "", []string{"", "0"}[random.IntN(2)]
		}
		rows = append(rows, row)
		if again := slices.Clone(rows[max(1, len(rows)-1-random.IntN(30))]); random.IntN(copiesIn) == 0 {
			switch random.IntN(4) {
			case 0:
				again[3] += "1"
			case 1:
				again[2] = row[2]
			}
			again[4] = row[4]
			rows = append(rows, again)
		}
		for j := 0; i/24 == 24 && j < 5; j++ {
			rows = append(rows, append([]string{fmt.Sprint("new", i, j)}, row[1:]...))
		}
	}
	return rows
}

func sparseJSON(rows [][]string) string {
	var text strings.Builder
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, cell := range row {
			if cell != "" {
				record[rows[0][i]] = cell
			}
		}
		fmt.Fprintf(&text, "%s\n", must(json.Marshal(record)))
	}
	return text.String()
}

func drawRequest(random *rand.Rand) collect.Request {
	sometimes := func() bool { return random.IntN(3) == 0 }
	in := audit.Input{Rule: audit.Rule{Key: [][]string{{"id"}, {"id"}, {"org", "id"}, {"*"}}[random.IntN(4)], TimeColumn: "at", TZ: "UTC"}}
	if sometimes() {
		in.Rule.TZ = "Asia/Kolkata"
	}
	if sometimes() {
		in.Rule.DeliveryColumns, in.Rule.ArrivalColumn = []string{"loaded"}, "loaded"
	}
	if sometimes() {
		in.Rule.DeliveryColumns, in.Rule.LookbackDays = append(in.Rule.DeliveryColumns, "at"), 3
	}
	if sometimes() {
		in.Rule.MeasureColumns, in.Rule.ByColumn = []string{"amount"}, []string{"org", "at"}[random.IntN(2)]
	}
	if sometimes() {
		in.Range.From = new(audit.DateOf(time.Date(2026, 8, 20, 0, 0, 0, 0, time.UTC)))
	}
	now := time.Date(2026, 10, 1, 0, 0, 0, 0, must(time.LoadLocation(in.Rule.TZ)))
	return collect.Request{Input: in, Options: audit.Options{Now: now}, Samples: 3}
}

// Files that are opened for a repair have every row staged whole, and every time read by SQL.
func TestTwoPassesEqualOne(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		mixed := []string{time.DateTime, time.DateTime, time.DateTime, "2006-01-02T15:04", "never", ""}
		layouts := [][]string{{time.RFC3339Nano}, {time.RFC3339}, mixed}[seed%3]
		if seed == 0 { // A format other than ISO wins, and reads the ISO times too. Such SQL is slow to plan.
			layouts = []string{"2006-01-02 3:04 PM", "2006-01-02 3:04 PM", time.RFC3339}
		}
		rows, request := busyWeeks(random, layouts...), drawRequest(random)
		if rule := &request.Input.Rule; seed == 1 {
			rule.Key, rule.RevisionColumn = []string{"id"}, "amount"
		}
		request.Input.Origin.Source = clitest.Write(t, "events.csv", commas(rows))
		if seed%2 == 1 {
			request.Input.Origin.Source = clitest.Write(t, "events.jsonl", sparseJSON(rows))
		}
		result := func(forRepair bool) string {
			files := must(duckdb.Engine{}.OpenFiles(t.Context(), request.Input.Origin, request.Input.Rule, forRepair))
			defer files.Close()
			audited, err := collect.Audit(t.Context(), files, request)
			if err != nil {
				return err.Error()
			}
			return string(must(json.Marshal(audited.Table)))
		}
		got, want := result(false), result(true)
		all.WriteString(got)
		if got != want {
			t.Errorf("seed %d, %+v:\ngot  %s\nwant %s", seed, request.Input.Rule, got, want)
		}
	}
	for _, part := range []string{`rekeyed`, `"differing_columns":{"`, `"lateness"`, `"view_sql"`, `"iso"`, `"year-first"`} {
		if !strings.Contains(all.String(), part) {
			t.Errorf("no audit had %s", part)
		}
	}
}

func TestAFileThatChangesBetweenReadingsIsAnError(t *testing.T) {
	text := commas(busyWeeks(rand.New(rand.NewPCG(1, 0)), time.DateTime))
	rule := audit.Rule{Key: []string{"id"}, TZ: "UTC"}
	origin := audit.Origin{Source: clitest.Write(t, "events.csv", text)}
	files := must(duckdb.Engine{}.OpenFiles(t.Context(), origin, rule, false))
	defer files.Close()
	check(t, os.WriteFile(origin.Source, []byte(text+"1,2,3,4,5\n"), 0o600))
	err := files.(engine.Sparse).Fill(t.Context(), sqlgen.NewSource(files.Table(), rule), sqlgen.AllDays())
	if !strings.Contains(fmt.Sprint(err), "events.csv changed while it was being read") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatIsBeingAppendedToIsAudited(t *testing.T) {
	// Each line has 32 bytes, so that none is ever seen in part.
	line := func(id int) string { return fmt.Sprintf("%011d,2026-09-07 10:00:00\n", id) }
	path := clitest.Write(t, "live.csv", "event_id,event_timestamp\n"+strings.Repeat("\n", 7)+line(0)+line(0)+line(1))
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	check(t, err)
	defer file.Close()
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for id := 2; ctx.Err() == nil; id++ {
			_, _ = file.WriteString(line(id))
			time.Sleep(100 * time.Microsecond)
		}
	})
	clitest.Run(t, "audit", path).Want(1, "1 copy in")
}
