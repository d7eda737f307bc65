package audit_test

import (
	"encoding/csv"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testenv"
)

// dailyCounts sums the last column of a public series by day, leaving out repeated lines.
func dailyCounts(t *testing.T, name string, day func(record []string) (time.Time, error)) []int64 {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "series/"+name))
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(strings.ReplaceAll(string(text), "\r", "\n"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	sums, seen := map[audit.Date]int64{}, map[string]bool{}
	for _, record := range records[1:] {
		when, err := day(record)
		count, countErr := strconv.ParseInt(record[len(record)-1], 10, 64)
		if err != nil || countErr != nil {
			t.Fatal(record, err, countErr)
		}
		if line := strings.Join(record, ","); !seen[line] && when.Year() < 2020 {
			sums[audit.DateOf(when)], seen[line] = sums[audit.DateOf(when)]+count, true
		}
	}
	var counts []int64
	for _, date := range slices.Sorted(maps.Keys(sums)) {
		counts = append(counts, sums[date])
	}
	return counts[max(0, len(counts)-4*365):]
}

// Three days in a row are doubled, at every seventeenth position, with no keys to give the copies away.
func TestBaselineOnRealSeries(t *testing.T) {
	for name, day := range map[string]func([]string) (time.Time, error){
		"cta_daily_boardings.csv": func(r []string) (time.Time, error) { return time.Parse("01/02/2006", r[0]) },
		"us_births_2000_2014.csv": func(r []string) (time.Time, error) { return time.Parse("2006 1 2", strings.Join(r[:3], " ")) },
		"nab_nyc_taxi.csv":        func(r []string) (time.Time, error) { return time.Parse(time.DateTime, r[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			counts := dailyCounts(t, name, day)
			var doubled, caught, untouched, alarms float64
			for first := 0; first+3 <= len(counts); first += 17 {
				isDoubled := func(day int) bool { return day >= first && day < first+3 }
				table := analyze(input(len(counts), func(day int) int64 {
					if isDoubled(day) {
						return 2 * counts[day]
					}
					return counts[day]
				}, none))
				doubled, untouched = doubled+3, untouched+float64(len(counts)-3)
				for _, day := range daysJudged(table, audit.VolumeHigh) {
					if isDoubled(day) {
						caught++
					} else {
						alarms++
					}
				}
			}
			t.Logf("caught %.1f%% of doubled days; marked %.2f%% of the others high", 100*caught/doubled, 100*alarms/untouched)
			if caught < 0.95*doubled || alarms > 0.01*untouched {
				t.Error("want at least 95% caught, and at most 1% of the others marked")
			}
		})
	}
}
