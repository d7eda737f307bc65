package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// knownInputs has a case for each row of the table in ../shared/inputs/README.md. Each is given the audit of that row.
var knownInputs = []struct {
	arguments string
	check     func(inputAudit)
}{
	{"reloaded.csv --key row_no --time-column placed_at", func(a inputAudit) {
		a.want(!strings.Contains(a.advice(), "real traffic"), "no talk of real traffic")
		a.wantHighDaysExplained()
		var rekeyed int64
		for _, day := range a.Days {
			rekeyed += day.Rekeyed
		}
		a.want(rekeyed == 24, "24 rows that repeat under a new key")
		a.wantSaid("order_ref")
	}},
	{"reloaded.csv --key order_ref --time-column placed_at", func(a inputAudit) {
		a.want(a.Totals.ConflictingKeys == 24, "24 conflicts")
		a.wantHighDaysExplained()
		offered := slices.IndexFunc(a.Findings, func(f audit.Finding) bool { return setsAside(f.Command, "row_no", "synced_at") })
		a.want(offered >= 0, "a command that sets row_no and synced_at aside")
		command := strings.Fields(strings.ReplaceAll(a.Findings[offered].Command, "'", ""))
		a.want(command[1] == "audit", "that command to be an audit")
		runInput(a.t, command[2:]...).wantCopies(24)

		config := filepath.Join(a.t.TempDir(), "unreplay.yaml")
		clitest.Run(a.t, "init", "reloaded.csv", "--output", config).Want(0)
		proposed := runInput(a.t, "--config", config)
		proposed.want(slices.Equal(proposed.Key, []string{"order_ref"}), "init to propose the key order_ref")
		proposed.want(slices.Equal(slices.Sorted(slices.Values(proposed.DeliveryColumns)), []string{"row_no", "synced_at"}),
			"init to set row_no and synced_at aside")
		proposed.wantCopies(24)
	}},
	{"change-envelope.jsonl --key payload.after.id", func(a inputAudit) {
		a.wantCopies(1)
		a.want(a.Totals.ConflictingKeys == 2, "2 keys with several states")
		a.want(!setsAside(a.advice(), "payload"), "no offer to set payload aside")
		refused := a.with("--delivery-columns", "payload")
		refused.wantStopped()
		refused.wantSaid("payload")
	}},
	{"history-mode.csv --key id", func(a inputAudit) {
		a.wantCounts(4, 0)
		a.want(regexp.MustCompile(`(?i)version|revision`).MatchString(a.advice()), "talk of versions")
		for _, column := range []string{"_fivetran_start", "_fivetran_end", "_fivetran_active"} {
			a.want(!setsAside(a.advice(), column), "no advice to set "+column+" aside")
		}
	}},
	{"null-keys.tsv", func(a inputAudit) {
		a.wantCounts(5, 0)
		a.want(a.Totals.KeylessRows == 4, "4 keyless rows")
	}},
	{"no-header.csv --key *", func(a inputAudit) {
		a.wantNotClean()
		a.wantSaid("--no-header")
		a = a.with("--no-header")
		a.want(a.Totals.Rows == 3 && a.Totals.SurplusRows == 1, "3 rows and 1 surplus row")
	}},
	{"unquoted.tsv", func(a inputAudit) {
		a.wantNotClean()
		if a.Totals.Rows != 4 {
			a.wantSaid("--quote none")
			a = a.with("--quote", "none")
		}
		a.wantCounts(4, 1)
	}},
	{"backslash.csv", func(a inputAudit) {
		a.wantSaid("--escape")
		a.with("--escape", `\`).wantCounts(3, 1)
	}},
	{"json-in-a-cell.csv --key data.id --time-column publish_time " +
		"--delivery-columns message_id,publish_time", func(a inputAudit) {
		a.wantCounts(3, 1)
	}},
	{"wrapped.json", func(a inputAudit) {
		a.wantSaid("--records Records")
		a.with("--records", "Records").wantCounts(3, 1)
	}},
	{"tombstone.jsonl", func(a inputAudit) {
		a.wantCounts(3, 1)
		a.want(a.Totals.KeylessRows == 1, "1 keyless row")
		plan := filepath.Join(a.t.TempDir(), "plan.json")
		cleaned := filepath.Join(a.t.TempDir(), "cleaned.jsonl")
		clitest.Run(a.t, "dedupe", "plan", "tombstone.jsonl", "--cleaned-file", cleaned, "--plan-file", plan).Want(0)
		clitest.Run(a.t, "dedupe", "apply", plan, "--yes").Want(0)
		text, _ := os.ReadFile(cleaned)
		a.want(strings.Count(string(text), "\n") == 2 && strings.HasSuffix(string(text), "}\nnull\n"), "the null line kept")
	}},
	{"times.csv --time-column hour", inputAudit.wantBothDaysOrTimeFormat},
	{"times.csv --time-column minute", inputAudit.wantBothDaysOrTimeFormat},
	{"times.csv --time-column go", inputAudit.wantBothDays},
	{"times.csv --time-column java", inputAudit.wantBothDays},
	{"times.csv --time-column apache", inputAudit.wantBothDays},
	{"null-arrival.csv --arrival-column loaded_at --changed-since 2026-09-09 --now 2026-09-10", func(a inputAudit) {
		a.wantNotClean()
		a.want(a.Totals.Copies == 1 || a.hasFinding(`(?i)(no|null|without an?) (arrival|loaded_at)`),
			"the copy of b, or a finding on the rows with no arrival")
	}},
	{"mixed-folder", func(a inputAudit) {
		a.wantNotClean()
		if !a.hasFinding("events-1-2026-09-07-10-05-00") {
			a.wantCounts(3, 1)
		}
	}},
	{"spark-sink", func(a inputAudit) {
		if a.Status != "" {
			a.wantCounts(1, 0)
			return
		}
		a.wantStopped()
		a.want(regexp.MustCompile(`_spark_metadata|Spark`).MatchString(a.result.Stderr), "Spark's log named")
	}},
	{"delta-table/day=2026-09-07", inputAudit.wantDeltaRefused},
	{"delta-table", inputAudit.wantDeltaRefused},
}

func TestKnownInputs(t *testing.T) {
	t.Chdir(testenv.Inputs(t))
	for _, input := range knownInputs {
		t.Run(input.arguments, func(t *testing.T) { input.check(runInput(t, strings.Fields(input.arguments)...)) })
	}
	t.Run("keep-last with no arrival", func(t *testing.T) {
		folder := t.TempDir()
		clitest.Run(t, "dedupe", "plan", "null-arrival.csv", "--arrival-column", "loaded_at", "--conflicts", "keep-last",
			"--cleaned-file", filepath.Join(folder, "cleaned.csv"), "--plan-file", filepath.Join(folder, "plan.json")).
			Want(4, "keep-last")
	})
}

// inputAudit is how an audit ended. Its Table is empty if it stopped before it had one.
type inputAudit struct {
	audit.Table
	t      *testing.T
	args   []string
	result clitest.Result
}

func runInput(t *testing.T, args ...string) inputAudit {
	t.Helper()
	a := inputAudit{t: t, args: args}
	a.result = clitest.Run(t, slices.Concat([]string{"audit"}, args, []string{"--format", "json", "--quiet"})...)
	if a.result.Stdout != "" {
		a.Table = a.result.Table()
	}
	return a
}

func (a inputAudit) with(flags ...string) inputAudit {
	return runInput(a.t, slices.Concat(a.args, flags)...)
}

// advice is the error, the findings and the notes.
func (a inputAudit) advice() string {
	lines := append([]string{a.result.Stderr}, a.Notes...)
	for _, finding := range a.Findings {
		lines = append(lines, finding.Message, finding.NextStep)
	}
	return strings.Join(lines, "\n")
}

func (a inputAudit) hasFinding(pattern string) bool {
	wanted := regexp.MustCompile(pattern)
	return slices.ContainsFunc(a.Findings, func(f audit.Finding) bool { return wanted.MatchString(f.Message) })
}

var deliveryFlag = regexp.MustCompile(`--(?:delivery-columns|arrival-column)[ =](\S+)`)

// setsAside reports whether the flags in a text make delivery columns of all those columns, by name or by pattern.
func setsAside(text string, columns ...string) bool {
	for _, match := range deliveryFlag.FindAllStringSubmatch(text, -1) {
		for pattern := range strings.SplitSeq(strings.Trim(match[1], "'.;"), ",") {
			columns = slices.DeleteFunc(columns, func(column string) bool {
				matched, _ := filepath.Match(pattern, column)
				return matched
			})
		}
	}
	return len(columns) == 0
}

func (a inputAudit) want(holds bool, what string) {
	a.t.Helper()
	if !holds {
		a.t.Fatalf("%q: want %s; got exit code %d, %+v and:\n%s", a.args, what, a.result.Code, a.Totals, a.advice())
	}
}

func (a inputAudit) wantSaid(text string) {
	a.t.Helper()
	a.want(strings.Contains(a.advice(), text), text+" named")
}

func (a inputAudit) wantCopies(copies int64) {
	a.t.Helper()
	a.want(a.Status != "" && a.Totals.Copies == copies, fmt.Sprint(copies, " copies"))
}

func (a inputAudit) wantCounts(rows, copies int64) {
	a.t.Helper()
	a.want(a.Totals.Rows == rows, fmt.Sprint(rows, " rows"))
	a.wantCopies(copies)
}

func (a inputAudit) wantNotClean() {
	a.t.Helper()
	a.want(a.Status != audit.StatusClean, "no all-clear")
}

func (a inputAudit) wantStopped() {
	a.t.Helper()
	a.want(a.result.Code == 2 || a.result.Code == 4, "a refusal")
}

func (a inputAudit) wantHighDaysExplained() {
	a.t.Helper()
	explained := 0
	for _, day := range a.Days {
		if day.Volume == audit.VolumeHigh && day.ExplainedBy != "" && day.ExplainedBy != audit.ByTraffic {
			explained++
		}
	}
	a.want(explained == 2, "two high days that repeated rows explain")
}

func (a inputAudit) wantBothDays() {
	a.t.Helper()
	a.want(len(a.Days) == 2 && a.Days[0].Date.String() == "2026-09-07" && a.Totals.UndatedRows == 0,
		"2026-09-07 to 2026-09-08, with no row undated")
}

func (a inputAudit) wantBothDaysOrTimeFormat() {
	a.t.Helper()
	if a.result.Code == 2 {
		a.wantSaid("--time-format")
		return
	}
	a.wantBothDays()
}

func (a inputAudit) wantDeltaRefused() {
	a.t.Helper()
	a.wantStopped()
	a.wantSaid("Delta")
}
