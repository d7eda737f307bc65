//go:build unix

package cmd_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// keyedRow is a row of the model. An id of 0 is NULL, and so is a zero time.
type keyedRow struct {
	org  string
	id   int
	time time.Time
}

func (r keyedRow) key() string {
	if r.id == 0 {
		return r.org + "/"
	}
	return fmt.Sprint(r.org, "/", r.id)
}

func keyedValues(rows []keyedRow) string {
	var values []string
	for _, row := range rows {
		id, moment := "NULL", "NULL"
		if row.id != 0 {
			id = fmt.Sprint(row.id)
		}
		if !row.time.IsZero() {
			moment = row.time.Format("'2006-01-02 15:04:05+00'")
		}
		values = append(values, fmt.Sprintf("('%s', %s, %s)", row.org, id, moment))
	}
	return "VALUES " + strings.Join(values, ", ")
}

// randomKeyedRows gives each side most events, of which some are copied, moved in time, undated, keyless or very new.
func randomKeyedRows(random *rand.Rand, now time.Time) (sides [2][]keyedRow) {
	for id := range 150 {
		row := keyedRow{[]string{"", "x", "y|,", `q",`}[random.IntN(4)], id / 2, now.Add(-time.Duration(random.IntN(8*24)) * time.Hour)}
		if id%10 == 0 {
			row.time = now.Add(-time.Duration(10+random.IntN(10)) * time.Minute)
		}
		for side := range sides {
			for range []int{0, 1, 1, 1, 1, 2, 3}[random.IntN(7)] {
				stored := row
				switch random.IntN(12) {
				case 0:
					stored.time = time.Time{}
				case 1:
					stored.time = row.time.Add(time.Duration(random.IntN(60)-30) * time.Hour)
				case 2:
					stored.time = row.time.AddDate(0, 0, -random.IntN(20))
				}
				sides[side] = append(sides[side], stored)
			}
		}
	}
	return sides
}

// loneInModel returns the first dated due row of each key that the others do not have, or else an undated one.
func loneInModel(rows, others []keyedRow, isDue func(keyedRow) bool) map[string]keyedRow {
	lone := map[string]keyedRow{}
	for _, row := range rows {
		first := lone[row.key()]
		if row.key() != "/" && isDue(row) && (first.time.IsZero() || (!row.time.IsZero() && row.time.Before(first.time))) {
			lone[row.key()] = row
		}
	}
	for _, row := range others {
		delete(lone, row.key())
	}
	return lone
}

func TestMissingKeysAgreeWithTheModel(t *testing.T) {
	s := newKeyStores(t)
	now, _ := time.Parse(time.RFC3339, keysNow)
	zone, err := time.LoadLocation("Asia/Tokyo")
	check(t, err)
	random := rand.New(rand.NewPCG(20, 1))
	engines := []string{"duckdb", "csv", "postgres", "bigquery"}
	idTypes := []string{"bigint", "numeric(20, 2)", "float8"}
	for trial := range len(engines) * len(engines) {
		rows := randomKeyedRows(random, now)
		pair := [2]string{engines[trial/len(engines)], engines[trial%len(engines)]}
		ourType := idTypes[random.IntN(len(idTypes))]
		theirType := idTypes[random.IntN(len(idTypes))]
		if pair[0] == "csv" && pair[1] == "csv" {
			theirType = ourType // Between two texts, 7.0 is not taken for 7.
		}
		ours := s.make(pair[0], "org text, id "+ourType+", event_timestamp timestamptz", keyedValues(rows[0]))
		theirs := s.make(pair[1], "tenant text, n "+theirType+", made timestamptz", keyedValues(rows[1]))
		from := audit.DateOf(now) - audit.Date(2+random.IntN(4))
		to := from + audit.Date(random.IntN(6))
		for _, days := range [][]string{{"--all"}, {"--from", from.String(), "--to", to.String()}} {
			isDue := func(row keyedRow) bool {
				day := audit.DateOf(row.time.In(zone))
				return !row.time.After(now.Add(-15*time.Minute)) && (len(days) == 1 || (from <= day && day <= to))
			}
			lacking, extra := loneInModel(rows[1], rows[0], isDue), loneInModel(rows[0], rows[1], isDue)
			list := filepath.Join(s.folder, "missing.csv")
			table := s.compare(ours, theirs, append(days, "--key", "org,id", "--against-key", "tenant,n", "--against-time-column", "made",
				"--tz", zone.String(), "--missing-file", list, "--format", "json")...).Want(min(1, len(lacking))).Table()
			wantDays, gotDays := map[audit.Date]int64{}, map[audit.Date]int64{}
			for _, row := range lacking {
				if !row.time.IsZero() {
					wantDays[audit.DateOf(row.time.In(zone))]++
				}
			}
			for _, day := range table.Days {
				if *day.Missing > 0 {
					gotDays[day.Date] = *day.Missing
				}
			}
			// A file's keys are listed as it writes them.
			keys := strings.NewReplacer(".00", "", ".0", "").Replace(strings.Join(listedKeys(t, list)[1:], " "))
			got := fmt.Sprint(table.Missing.Rows, table.Missing.ExtraRows, gotDays, slices.Sorted(slices.Values(strings.Fields(keys))))
			if want := fmt.Sprint(len(lacking), len(extra), wantDays, slices.Sorted(maps.Keys(lacking))); got != want {
				t.Errorf("%v, %s and %s, %v:\n got %s\nwant %s", pair, ourType, theirType, days, got, want)
			}
		}
	}
}
