package cmd_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// sample is a generated table. Each of its events is distinct, even where two have equal cells.
type sample struct {
	header string
	events []event
	// keys are what a newcomer might give as --key.
	keys []string
	time string
	// unmarked is set if the loader writes nothing that differs between rows.
	unmarked bool
}

type event struct {
	cells string
	at    time.Time
}

const second = "2006-01-02 15:04:05"

var sampleStart = time.Date(2026, time.September, 1, 0, 0, 0, 0, time.UTC)

func oneOf(random *rand.Rand, options ...string) string { return options[random.IntN(len(options))] }

// changeLog has entities that return to earlier states, with or without anything that orders the changes.
func changeLog(random *rand.Rand) sample {
	order := oneOf(random, "lsn", "updated_at", "_ab_cdc_lsn", "")
	s := sample{header: "id,created_at,status," + order + "x", keys: []string{"id"}, time: "created_at"}
	if order != "" {
		s.header = strings.TrimSuffix(s.header, "x")
	}
	for id := range 12 {
		created := sampleStart.Add(time.Duration(id) * 9 * time.Hour)
		for change := range 1 + random.IntN(2) + 2*(id%2) {
			at := created.Add(time.Duration(change) * time.Hour)
			mark := fmt.Sprint(1000 + 7*len(s.events))
			switch order {
			case "updated_at":
				mark = at.Format(second)
			case "":
				mark = "-"
			}
			status := []string{"open", "held"}[change%2]
			s.events = append(s.events, event{fmt.Sprintf("%d,%s,%s,%s", id, created.Format(second), status, mark), at})
		}
	}
	return s
}

// historyTable has versions that differ in nothing but their validity.
func historyTable(random *rand.Rand) sample {
	validity := oneOf(random, "_fivetran_start,_fivetran_end,_fivetran_active", "valid_from,valid_to,is_current",
		"dbt_valid_from,dbt_valid_to,dbt_is_deleted", "_von,_bis,_aktiv")
	s := sample{header: "id,stage," + validity, keys: []string{"id"}}
	for id := range 10 {
		versions := 1 + random.IntN(3)
		for version := range versions {
			from := sampleStart.Add(time.Duration(5*id+30*version) * time.Hour)
			cells := fmt.Sprintf("%d,open,%s,%s,%t", id, from.Format(second), from.Add(30*time.Hour).Format(second), version == versions-1)
			s.events = append(s.events, event{cells, from})
		}
	}
	return s
}

// childTable has orders with equal lines, which a number may or may not tell apart.
func childTable(random *rand.Rand) sample {
	number := oneOf(random, "line_no", "_dlt_list_idx", "pos", "id", "note")
	s := sample{header: "order_id,created_at,sku," + number, keys: []string{"order_id", "order_id,sku"}, time: "created_at"}
	if number == "note" {
		s.keys = s.keys[:1] // Under a longer key, nothing in the rows could tell an equal line from a copy.
	}
	for order := range 12 {
		at := sampleStart.Add(time.Duration(order) * 7 * time.Hour)
		for line := range 1 + random.IntN(2) + 2*(order%2) {
			mark := fmt.Sprint(line + 1)
			switch number {
			case "id":
				mark = fmt.Sprint(len(s.events) + 1)
			case "note":
				mark = "-"
			}
			sku := []string{"pen", "ink", "pen", "pad"}[line]
			s.events = append(s.events, event{fmt.Sprintf("%d,%s,%s,%s", order, at.Format(second), sku, mark), at})
		}
	}
	return s
}

// rareChanges is a change log in which few entities ever change, and those return to their first state.
func rareChanges(random *rand.Rand) sample {
	s := sample{header: "id,created_at,status", keys: []string{"id"}, time: "created_at", unmarked: random.IntN(3) > 0}
	for id := range 150 {
		created := sampleStart.Add(time.Duration(id) * time.Hour)
		states := []string{"open"}
		if id%30 == 20 {
			states = []string{"open", oneOf(random, "held", "paid"), "open"}
		}
		for change, state := range states {
			at := created.Add(time.Duration(change) * 10 * time.Minute)
			s.events = append(s.events, event{fmt.Sprintf("%d,%s,%s", id, created.Format(second), state), at})
		}
	}
	return s
}

// lookAlikes has a few separate events that are equal in every cell: two tickets bought at once, or instalments with no time of their own.
func lookAlikes(random *rand.Rand) sample {
	s := sample{header: "order_id,created_at,total", keys: []string{"order_id"}, time: "created_at"}
	gap := time.Second
	if random.IntN(2) == 0 {
		s.header, s.time, gap = "order_id,plan,total", "", 7*24*time.Hour
	}
	for order := range 40 {
		at := sampleStart.Add(time.Duration(order) * 5 * time.Hour)
		middle := "weekly"
		if s.time != "" {
			middle = at.Format(second)
		}
		cells := fmt.Sprintf("o%d,%s,%d", order, middle, random.IntN(90))
		s.events = append(s.events, event{cells, at})
		if order%7 == 6 {
			s.events = append(s.events, event{cells, at.Add(gap)})
		}
	}
	return s
}

// plainEvents is the control, whose replay the advice must get as far as removing.
func plainEvents(random *rand.Rand) sample {
	s := sample{header: "order_ref,created_at,total", keys: []string{"order_ref"}, time: "created_at"}
	for i := range 30 {
		at := sampleStart.Add(time.Duration(i) * 3 * time.Hour)
		s.events = append(s.events, event{fmt.Sprintf("o%d,%s,%d", i, at.Format(second), random.IntN(5)), at})
	}
	return s
}

// load writes the events as a loader would, some of them twice. It returns the file, and the event behind each row.
func (s sample) load(random *rand.Rand, replay bool) (text string, rows []int) {
	columns := oneOf(random, "_fivetran_synced,row_no", "_airbyte_extracted_at,_airbyte_raw_id", "loaded_at,_dlt_id", "synced_at,rid")
	if s.unmarked {
		columns, replay = "note", false
	}
	text = s.header + "," + columns + "\n"
	write := func(i int, at time.Time) {
		rows = append(rows, i)
		if s.unmarked {
			text += s.events[i].cells + ",-\n"
			return
		}
		text += fmt.Sprintf("%s,%s,%d\n", s.events[i].cells, at.Format(second), len(rows))
	}
	for i, e := range s.events {
		write(i, e.at.Add(time.Minute))
	}
	for i := 0; replay && i < 6; i++ {
		write(i+3, sampleStart.AddDate(0, 0, 20))
	}
	return text, rows
}

// follower runs every command that is printed, and every one that those print.
type follower struct {
	t       *testing.T
	sample  sample
	ran     map[string]bool
	fewest  int
	history []string
}

func (f *follower) run(args ...string) {
	line := strings.Join(args, " ")
	if f.ran[line] {
		return
	}
	f.ran[line] = true
	f.history = append(f.history, line)
	result := clitest.Run(f.t, append(args, "--format", "json")...)
	switch {
	case args[0] == "dedupe" && result.Code == 0:
		f.apply()
	case args[0] == "audit" && result.Code <= 1:
		for _, finding := range result.Table().Findings {
			if finding.Command != "" {
				f.run(strings.Fields(strings.ReplaceAll(finding.Command, "'", ""))[1:]...)
			}
		}
	case result.Code != 4:
		f.t.Fatalf("%s exits %d: %s", line, result.Code, result.Stderr)
	}
}

func (f *follower) apply() {
	clitest.Run(f.t, "dedupe", "apply", "plan.json", "--yes").Want(0)
	cleaned, err := os.ReadFile("rows.cleaned.csv")
	if err != nil {
		f.t.Fatal(err)
	}
	wanted := map[string]int{}
	for _, e := range f.sample.events {
		wanted[e.cells]++
	}
	for _, cells := range slices.Sorted(maps.Keys(wanted)) {
		if strings.Count(string(cleaned), "\n"+cells+",") < wanted[cells] {
			f.t.Fatalf("an event %s of %s was lost by:\n%s", cells, f.sample.header, strings.Join(f.history, "\n"))
		}
	}
	f.fewest = min(f.fewest, strings.Count(string(cleaned), "\n")-1)
	clitest.Run(f.t, "dedupe", "undo", "plan.json", "--yes").Want(0)
	// The next audit then suggests the same name.
	if err := os.Remove("plan.json"); err != nil {
		f.t.Fatal(err)
	}
}

func TestFollowingTheAdviceLosesNoEvent(t *testing.T) { followAdvice(t, 0, 1) }

func followAdvice(t *testing.T, seeds ...uint64) {
	kinds := map[string]func(*rand.Rand) sample{
		"changes": changeLog, "rare": rareChanges, "history": historyTable, "children": childTable, "alike": lookAlikes, "plain": plainEvents,
	}
	for name, generate := range kinds {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 14))
				s := generate(random)
				text, rows := s.load(random, seed%3 != 0)
				t.Chdir(filepath.Dir(clitest.Write(t, "rows.csv", text)))

				f := &follower{t: t, sample: s, ran: map[string]bool{}, fewest: len(rows)}
				for _, key := range s.keys {
					f.run("audit", "rows.csv", "--key", key)
					if s.time != "" {
						f.run("audit", "rows.csv", "--key", key, "--time-column", s.time)
					}
				}
				clitest.Run(t, "init", "rows.csv").Want(0)
				f.run("audit")
				if name == "plain" && f.fewest != len(s.events) {
					t.Errorf("%d rows are left of %d events after:\n%s", f.fewest, len(s.events), strings.Join(f.history, "\n"))
				}
			})
		}
	}
}
