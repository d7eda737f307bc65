package enginetest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unreplay/unreplay/audit"
)

// testSumsAndLateness compares the sums, the breakdown and the lateness of random tables with plain counts.
func testSumsAndLateness(t *testing.T, h Harness) {
	checkRandomly(t, h.Trials/2+1, func(t *rapid.T, folder string) {
		m := model{scenario: drawScenario(t), positioned: h.onFiles(), loadDay: h.LoadDay}
		m.rule.DeliveryColumns = []string{"batch", "loaded_at"}
		m.rule.ArrivalColumn = "loaded_at"
		m.rule.MeasureColumns, m.rule.ByColumn = []string{"amount"}, "org"
		m.events = drawEvents(t, h)
		f := h.fixtureIn(t, folder, m.events, m.scenario)
		const allowed = 5 * 3600
		f.request.Audit.AllowedLateness = allowed * time.Second
		table := f.audit()

		var stored, corrected, dropped int64
		var delays []int64
		byOrg, lateDays := map[string][2]int64{}, map[audit.Date]int64{}
		for i, e := range m.events {
			if !m.inRange(i) {
				continue
			}
			org := fmt.Sprint(e.Org)
			stored += e.Amount
			if m.isCopy(i) {
				byOrg[org] = [2]int64{byOrg[org][0] + 1, byOrg[org][1] + 1}
				continue
			}
			corrected += e.Amount
			byOrg[org] = [2]int64{byOrg[org][0] + 1, byOrg[org][1]}
			if day, dated := m.day(i); dated && e.LoadedAt.Valid {
				delay := e.LoadedAt.V - e.Time.V
				delays = append(delays, delay)
				if delay > allowed {
					dropped++
				}
				if delay > 3600 && audit.DateOf(time.Unix(e.LoadedAt.V, 0).In(m.zone)) > day {
					lateDays[day]++
				}
			}
		}
		same(t, "sums", table.Measures["amount"], fmt.Sprintf("{%d %d}", stored, corrected))
		gotOrgs, gotDays := map[string][2]int64{}, map[audit.Date]int64{}
		for _, share := range table.Breakdown.Values {
			org := Event{}.Org
			if share.Value != nil {
				org = text(*share.Value)
			}
			gotOrgs[fmt.Sprint(org)] = [2]int64{share.Rows, share.Copies}
		}
		for _, day := range table.Days {
			if day.LateRows > 0 {
				gotDays[day.Date] = day.LateRows
			}
		}
		same(t, "breakdown", gotOrgs, byOrg)
		same(t, "late days", gotDays, lateDays)
		slices.Sort(delays)
		if len(delays) > 0 {
			late, n := table.Lateness, len(delays)
			same(t, "lateness", []int64{late.Rows, late.MedianSeconds, late.P99Seconds, late.WorstSeconds, *late.DroppedRows},
				[]int64{int64(n), delays[(n-1)/2], delays[n-1], delays[n-1], dropped})
		}
	})
}
