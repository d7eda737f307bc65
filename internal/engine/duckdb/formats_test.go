package duckdb_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const stall = "time,backlog,workers\n2026-09-11 22:00:00,0,4\n2026-09-12 00:30:00,2,0\n" +
	"2026-09-13 12:30:00,1247893,4\n2026-09-13 13:30:00,0,4\n"

// Events and their history, with the times of both written another way, give one answer in a zone that is not UTC.
func TestTimeFormats(t *testing.T) {
	const zoneName = "America/New_York"
	zone := must(time.LoadLocation(zoneName))
	want := cleanAnswer(t, "--tz", zoneName, "--history", clitest.Write(t, "history.csv", stall))
	if !strings.Contains(want.Copies[0], "stall") {
		t.Fatalf("the clean history gives %s", want.Copies)
	}
	local := func(layout string) func(time.Time) string {
		return func(at time.Time) string { return at.Format(layout) }
	}
	utc := func(layout string) func(time.Time) string {
		return func(at time.Time) string { return at.UTC().Format(layout) }
	}
	epoch := func(zeros int) func(time.Time) string {
		return func(at time.Time) string { return strconv.FormatInt(at.Unix(), 10) + strings.Repeat("0", zeros) }
	}
	for _, spell := range []func(time.Time) string{
		local(time.RFC3339), local("2006-01-02T15:04"), utc("2006-01-02 15:04:05.000000 UTC"),
		utc("2006-01-02 15:04:05-07"), utc("2006-01-02T15:04Z"),
		local("2006/01/02 15:04"), local("2006-01-02 3:04:05 PM"), local("2006-01-02 15:04:05,000"),
		local("1/2/2006 3:04 PM"), local("1/2/06 15:04"), local("1/2/2006, 3:04:05\u202Fpm"),
		local("02/01/2006 15:04:05"), local("02.01.06 15:04"), utc("02.01.2006 15:04 -07:00"),
		local("2 Jan 2006 15:04"), local("02-Jan-06 15:04:05"), local("January 2, 2006 at 3:04PM"),
		local(time.ANSIC), utc(time.UnixDate), local(time.RFC1123Z), local("Mon Jan 02 2006 15:04:05 GMT-0700 (MST)"),
		local("2006-01-02 15:04:05.999 -0700 MST"), local("2006-01-02T15:04-07:00[America/New_York]"), local("[02/Jan/2006:15:04:05 -0700]"),
		epoch(0), epoch(3), epoch(6), epoch(9),
	} {
		respell := func(rows [][]string, column int) string {
			for _, row := range rows[1:] {
				row[column] = spell(must(time.ParseInLocation(time.DateTime, row[column], zone)))
			}
			return commas(rows)
		}
		t.Run(spell(time.Date(2026, 9, 13, 22, 30, 0, 0, zone)), func(t *testing.T) {
			var readings [][]string
			for line := range strings.Lines(stall) {
				readings = append(readings, strings.Split(strings.TrimSpace(line), ","))
			}
			history := clitest.Write(t, "history.csv", respell(readings, 0))
			wantAnswer(t, auditOf(t, clitest.Write(t, "events.csv", respell(events(true), 1)), "--tz", zoneName, "--history", history), want, "")
		})
	}
}

func TestHistoryShapes(t *testing.T) {
	source := clitest.Write(t, "events.csv", commas(events(true)))
	want := auditOf(t, source, "--history", clitest.Write(t, "history.csv", stall))
	plain := saver(func([][]string) string { return stall })
	for name, save := range map[string]saver{
		"German Excel": plain.replacing(",", ";", "\n", ";\r\n", "1247893", "1.247.893,0").under("sep=;\r\n"),
		"title, UTF-16": plain.replacing(",", "\t", "time", "Time ").under("Backlog, by hour\n\n").
			in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"remarks": plain.replacing("workers\n", "workers,remarks\n", "\n", ",fine\n"),
		"gzip":    plain.replacing("1247893", `"1,247,893"`).then(gzipped),
	} {
		got := auditOf(t, source, "--history", clitest.Write(t, "history.txt", save(nil)))
		if !reflect.DeepEqual(got.History, want.History) || !reflect.DeepEqual(answerOf(got), answerOf(want)) {
			t.Errorf("%s gives %+v", name, answerOf(got))
		}
	}
}

func TestCountFormats(t *testing.T) {
	for _, test := range []struct{ delimiter, counts, want, note string }{
		{",", "1,234,567|12|1,000.00", "[1234567 12 1000]", ""},
		{";", "1.234.567|12,0|1.000", "[1234567 12 1000]", ""},
		{";", "1\u00A0234\u202F567|12|1'000", "[1234567 12 1000]", ""},
		{",", "12,34,567|12|1e3", "[1234567 12 1000]", ""},
		{";", "1,234|12", "[1234 12]", "1,234 could have decimals or thousands, and was read as 1234"},
		{",", "1.234|12.000", "[1234 12000]", "was read as 1234"},
		{",", "12.000|7.000", "[12 7]", "was read as 12.000"},
		{";", "12.000|7.000", "[12000 7000]", "was read as 12000"},
		{";", "12.000|1234.000", "[12 1234]", ""},
		{";", "1,5|12", "", `holds "1,5", which is not a count`},
		{",", "0,123|12", "", `holds "0,123", which is not a count`},
		{",", "1,2,3|12", "", `holds "1,2,3", whose separators fit neither`},
		{";", "1,0|2.0", "", `holds both "2.0" and "1,0"`},
	} {
		rows := [][]string{{"day", "n"}}
		for i, count := range strings.Split(test.counts, "|") {
			rows = append(rows, []string{fmt.Sprintf("2026-09-0%d", i+1), count})
		}
		path := clitest.Write(t, "counts.csv", separated(rune(test.delimiter[0]))(rows))
		result := clitest.Run(t, "audit", "volume", path, "--time-column", "day", "--count-column", "n", "--format", "json")
		if test.want == "" {
			result.Want(2, test.note)
			continue
		}
		var got []int64
		for _, day := range result.Want(0, test.note).Table().Days {
			got = append(got, day.Rows)
		}
		if notes := result.Table().Notes; fmt.Sprint(got) != test.want || (len(notes) == 0) != (test.note == "") {
			t.Errorf("%s gives %v and the notes %q, want %s", test.counts, got, notes, test.want)
		}
	}
}

func TestStrayDatesLeaveTheBaselineAlone(t *testing.T) {
	text := "event_id,event_timestamp\n"
	for i := range 35 * 20 {
		text += fmt.Sprintf("%d,%s\n", i, time.Date(2026, 8, 1+i/20, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	want := auditOf(t, clitest.Write(t, "clean.csv", text))
	got := auditOf(t, clitest.Write(t, "strays.csv", text+"x,1970-01-01\ny,9999-01-01\nz,9999-12-31\n"))
	if len(got.Days) != 37 || !reflect.DeepEqual(got.Days[1:36], want.Days) || got.Totals.UndatedRows != 1 {
		t.Errorf("got %+v", got.Days)
	}
}
