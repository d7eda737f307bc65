// Package trend writes up a ledger: each table's findings over time, and its copies by day.
package trend

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/report"
)

// Trend is the report's JSON. Fields are only ever added.
type Trend struct {
	SchemaVersion int     `json:"schema_version"`
	Tables        []Table `json:"tables"`
}

// Table is one table's past.
type Table struct {
	Name      string    `json:"name"`
	Source    string    `json:"source"`
	Table     string    `json:"table,omitempty"`
	Owner     string    `json:"owner,omitempty"`
	CheckedAt time.Time `json:"checked_at"`
	// Findings has the open ones, and then the resolved ones, the latest first.
	Findings []Finding `json:"findings"`
	// Days are those on which copies have been found.
	Days []Day `json:"days"`

	// charted has every day as it was when it had the most copies.
	charted audit.Table
}

// Finding is a finding as it was last seen. Its state is open or resolved.
type Finding struct {
	audit.Finding
	LastSeen   time.Time `json:"last_seen"`
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
}

// Day has the most copies that a day was seen to hold, and those that it held when it was last read.
type Day struct {
	Date       audit.Date `json:"date"`
	Copies     int64      `json:"copies"`
	CopiesLeft int64      `json:"copies_left"`
}

// Write writes a ledger in the format of the options, the tables with open findings first.
func Write(w io.Writer, l *ledger.Ledger, options report.Options) error {
	trend := Trend{SchemaVersion: audit.SchemaVersion, Tables: []Table{}}
	for _, entry := range l.Tables {
		trend.Tables = append(trend.Tables, tableOf(entry))
	}
	slices.SortStableFunc(trend.Tables, func(a, b Table) int {
		return cmp.Or(cmp.Compare(min(1, b.open()), min(1, a.open())), cmp.Compare(b.copies().Copies, a.copies().Copies))
	})
	onPage := func(p *layout.Page) { trend.onPage(p, options) }
	style := layout.Style{Color: options.Color, Fold: options.Fold, Columns: options.Columns}
	return layout.Write(w, string(options.Format), style, trend, trend.onScreen, onPage)
}

func tableOf(entry *ledger.Table) Table {
	t := Table{Name: entry.Name, Source: entry.Source, Table: entry.Table, Owner: entry.Owner, CheckedAt: entry.CheckedAt,
		Findings: []Finding{}, Days: []Day{}}
	left := map[audit.Date]int64{}
	for _, f := range entry.Findings {
		f.State = audit.StateOpen
		t.Findings = append(t.Findings, Finding{f.Finding, f.LastSeen, time.Time{}})
		maps.Copy(left, f.Copies)
	}
	for _, f := range slices.Backward(entry.Resolved) {
		f.State, f.NextStep, f.Command = audit.StateResolved, "", ""
		t.Findings = append(t.Findings, Finding{f.Finding, f.LastSeen, f.ResolvedAt})
	}
	t.charted = audit.Table{Name: t.Name, Origin: audit.Origin{Source: t.Source, Table: t.Table}}
	for _, day := range cmp.Or(entry.Counts, &ledger.Counts{}).Days {
		found := entry.CopiesFound[day.Date]
		left[day.Date] = max(left[day.Date], min(found, day.Copies))
		charted := audit.Day{Date: day.Date, Rows: day.Rows - left[day.Date] + found, Copies: found, Volume: audit.VolumeUnknown}
		t.charted.Days = append(t.charted.Days, charted)
	}
	for _, date := range slices.Sorted(maps.Keys(entry.CopiesFound)) {
		t.Days = append(t.Days, Day{date, entry.CopiesFound[date], left[date]})
	}
	return t
}

func (t Table) open() (count int) {
	for _, f := range t.Findings {
		if f.State == audit.StateOpen {
			count++
		}
	}
	return count
}

// copies adds up the days.
func (t Table) copies() (sum Day) {
	for _, day := range t.Days {
		sum.Copies += day.Copies
		sum.CopiesLeft += day.CopiesLeft
	}
	return sum
}
