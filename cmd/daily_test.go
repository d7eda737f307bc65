package cmd_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// The demo's table holds later days too, so today's copies are in the range from the morning of the first.
func TestDailyRunFailsOnTheFirstMorningOfTheIncident(t *testing.T) {
	folder := t.TempDir()
	clitest.Run(t, "demo", folder, "--scale", "0.001").Want(0)
	first := time.Date(2026, 9, 7, 6, 0, 0, 0, time.UTC)
	for now := time.Date(2026, 6, 13, 6, 0, 0, 0, time.UTC); !now.After(first); now = now.AddDate(0, 0, 1) {
		run := clitest.Run(t, "audit", filepath.Join(folder, "warehouse.duckdb"), "--table", "user_interactions", "--last", "7d", "--now",
			now.Format(time.RFC3339))
		switch {
		case now.Equal(first):
			run.Want(1, "413 copies")
		case now.Month() == time.June || now.Month() == time.July && now.Day() < 11:
			run.Want(0) // Until there are four weeks to compare weekdays in, a Sunday can draw a warning.
		default:
			run.Want(0, "CLEAN")
		}
	}
}

// daily is a file of 100 events a day up to 2026-09-30, with copies of the first few on each.
func daily(t *testing.T, days int, copies func(daysAgo int) int) string {
	var text strings.Builder
	text.WriteString("event_id,event_timestamp\n")
	for ago := range days {
		date := time.Date(2026, 9, 30-ago, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		for row := range 100 + copies(ago) {
			fmt.Fprintf(&text, "%d-%d,%s\n", ago, row%100, date)
		}
	}
	return clitest.Write(t, "events.csv", text.String())
}

func TestOneDayIsJudgedWithoutTheCopiesOfOthers(t *testing.T) {
	earlier := func(ago int) int { return min(ago, 1) * 100 }
	for name, test := range map[string]struct {
		days   int
		copies func(int) int
		want   []audit.CauseKind
	}{
		"every earlier day is doubled":   {120, earlier, nil},
		"and the history is short":       {10, earlier, nil},
		"a trickle is no incident":       {120, func(int) int { return 3 }, []audit.CauseKind{audit.CauseChronic}},
		"a weekly replay is no trickle":  {120, func(ago int) int { return 10 - 10*min(ago%7, 1) }, []audit.CauseKind{audit.CauseUnknown}},
		"nor is a long one":              {120, func(ago int) int { return 10 - 10*min(ago/21, 1) }, []audit.CauseKind{audit.CauseUnknown}},
		"a monthly replay is no peak":    {120, func(ago int) int { return map[int]int{31: 100, 62: 100, 92: 100}[ago] }, nil},
		"a young table's is none either": {22, func(int) int { return 3 }, []audit.CauseKind{audit.CauseChronic}},
	} {
		table := clitest.Run(t, "audit", daily(t, test.days, test.copies), "--from", "2026-09-30", "--to", "2026-09-30", "--now",
			"2026-10-01T06:00:00Z", "--format", "json").Table()
		var causes []audit.CauseKind
		for _, incident := range table.Incidents {
			causes = append(causes, incident.Cause.Kind)
		}
		if day := table.Days[0]; *day.Expected != 100 || day.Volume != audit.VolumeNormal || !slices.Equal(causes, test.want) {
			t.Errorf("%s: expected %d rows, judged them %s, and found %v", name, *day.Expected, day.Volume, causes)
		}
	}
}

func TestEarlierReplaysAreNotTakenForNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	path := daily(t, 120, func(ago int) int {
		if ago == 0 {
			return -50
		}
		return []int{0, 0, 30, 60, 100}[random.IntN(5)]
	})
	clitest.Run(t, "audit", path, "--from", "2026-09-30", "--to", "2026-09-30", "--now", "2026-10-01T06:00:00Z", "--format", "json").Want(0,
		"volume_low")
}
