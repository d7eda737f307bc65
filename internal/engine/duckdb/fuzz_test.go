package duckdb

import (
	"database/sql"
	"fmt"
	"strconv"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/unreplay/unreplay/internal/parse"
)

// FuzzTimeFormats wants no text to fail a query, and the engine and Go to read each layout alike.
func FuzzTimeFormats(f *testing.F) {
	for _, seed := range []string{
		"2026-09-07T10:00:00.123456789+02:00", "2026/9/7 12:00 AM", "2026-02-30",
		"9/7/69, 1:02:03 p.m. -0330", "13.09.2026 00:00 UTC", "1/2/2026 12:05 AM",
		"Mon Sep  7 10:00:00 2026 +0200", "7th September 2026 at 10:00", "Sep 7 2026 10:00 2026", "1757239200.5", "infinity",
	} {
		f.Add(seed)
	}
	session, err := Engine{}.Connect(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { session.Close() })
	const zoneName = "Asia/Kolkata" // It has no summer time, in whose gaps Go and the engine may differ.
	zone, _ := time.LoadLocation(zoneName)
	query := "SELECT 1"
	for _, format := range parse.TimeFormats() {
		clock := dialect{}.Clock(newColumn("value", "VARCHAR"), format, zoneName)
		query += ", " + clock.Micros(clock.Moment)
	}
	if err := session.Exec(f.Context(), "CREATE TABLE input AS SELECT '' AS value"); err != nil {
		f.Fatal(err)
	}
	statement, err := session.conn.PrepareContext(f.Context(), query+" FROM input AS t")
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = statement.Close() })
	layouts := map[string]parse.Layout{
		parse.FormatYearFirst: parse.YearFirst, parse.FormatMonthFirst: parse.MonthFirst,
		parse.FormatDayFirst: parse.DayFirst, parse.FormatMonthName: parse.MonthName,
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) {
			return
		}
		got, targets := make([]sql.NullString, 1+len(parse.TimeFormats())), []any{}
		for i := range got {
			targets = append(targets, &got[i])
		}
		if err := session.Exec(t.Context(), fmt.Sprintf("UPDATE input SET value = decode(unhex('%x'))", value)); err != nil {
			t.Fatal(err)
		}
		if err := statement.QueryRowContext(t.Context()).Scan(targets...); err != nil {
			t.Fatal(err)
		}
		for i, format := range parse.TimeFormats() {
			layout, shared := layouts[format]
			if !shared {
				continue
			}
			want := ""
			at, ok := layout.Parse(value, zone)
			if ok {
				want = strconv.FormatInt(at.UnixMicro(), 10)
			}
			// The two have different calendars and zone tables for the distant past.
			if got[1+i].String != want && (!ok || at.Year() >= 1970) {
				t.Errorf("as %s the engine reads %q, and Go %q", format, got[1+i].String, want)
			}
		}
	})
}
