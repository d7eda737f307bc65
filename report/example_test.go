package report_test

import (
	"log"
	"os"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/report"
)

// A program that has its own counts can have them judged and written up.
func Example() {
	first := audit.DateOf(time.Date(2026, time.September, 1, 0, 0, 0, 0, time.UTC))
	in := audit.Input{
		Name:   "events",
		Origin: audit.Origin{Source: "events.csv"},
		Rule:   audit.Rule{Key: []string{"event_id"}, TimeColumn: "event_timestamp", TZ: "UTC"},
		Totals: audit.Totals{Rows: 4000, DistinctKeys: 3000, DuplicatedKeys: 1000, SurplusRows: 1000, Copies: 1000},
	}
	for i, copies := range []int64{0, 1000, 0} {
		date := first + audit.Date(i)
		start, end := date.Start(time.UTC), (date + 1).Start(time.UTC).Add(-time.Second)
		in.Days = append(in.Days, audit.DayCount{Date: date, Rows: 1000 + copies, Copies: copies, First: start, Last: end})
		if copies > 0 {
			in.Bursts = append(in.Bursts, audit.Burst{Date: date, Copies: copies, First: start, Last: end})
		}
	}

	now := time.Date(2026, time.September, 4, 9, 0, 0, 0, time.UTC)
	table := audit.Analyze(in, audit.Options{Now: now, ExpectedDailyRows: 1000})
	result := audit.Result{SchemaVersion: audit.SchemaVersion, GeneratedAt: now, Tables: []audit.Table{table}}
	if err := report.Write(os.Stdout, result, nil, report.Options{Format: report.CSV}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// table,date,rows,copies,expected,volume,cause,status,findings,error
	// events,2026-09-01,1000,0,1000,normal,,findings,copies,
	// events,2026-09-02,2000,1000,1000,high,unknown,findings,copies,
	// events,2026-09-03,1000,0,1000,normal,,findings,copies,
}
