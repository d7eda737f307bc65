package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

var keep = flag.String("keep", "", "write each test's chart to this folder, to look at")

var start = time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)

func hour(n float64) time.Time { return start.Add(time.Duration(n * float64(time.Hour))) }

func steady(days int) audit.Table {
	t := audit.Table{Name: "events", Rule: audit.Rule{TZ: "UTC"}}
	for i := range days {
		t.Days = append(t.Days, audit.Day{Date: audit.DateOf(start) + audit.Date(i), Rows: int64(980 + i*7%40), Expected: new(int64(1000)),
			Volume: audit.VolumeNormal})
	}
	return t
}

func withIncident(t audit.Table, day int, episodes ...audit.Episode) audit.Table {
	t.Days[day].Rows, t.Days[day].Copies = 1900, 900
	t.Incidents = append(t.Incidents, audit.Incident{From: t.Days[day].Date, To: t.Days[day].Date, Copies: 900,
		Cause: audit.Cause{Kind: audit.CauseUnknown, Episodes: episodes}})
	return t
}

// points reads hours and values in turn. A negative value is unknown.
func points(pairs ...float64) (all []audit.Point) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, audit.Point{Time: hour(pair[0])})
		if pair[1] >= 0 {
			all[len(all)-1].Value = &pair[1]
		}
	}
	return all
}

// texts draws a table, checks that the file is plain, small and repeatable XML, and returns what is written in it.
func texts(t *testing.T, table audit.Table) (found []string) {
	t.Helper()
	svg, err := Of(table).SVG()
	again, _ := Of(table).SVG()
	if err != nil || !bytes.Equal(svg, again) || len(svg) > 60<<10 || !IsOurs(bytes.NewReader(svg)) || bytes.Contains(svg, []byte("NaN")) ||
		bytes.Contains(svg, []byte("Inf")) {
		t.Fatalf("error %v, or an unfit file of %d bytes:\n%.2000s", err, len(svg), svg)
	}
	if *keep != "" {
		if err := os.WriteFile(filepath.Join(*keep, filepath.Base(t.Name())+".svg"), svg, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "title", "g", "path", "text"}, token.Name.Local) {
				t.Errorf("it has a %s element", token.Name.Local)
			}
		case xml.CharData:
			found = append(found, string(token))
		}
	}
}

func TestShapes(t *testing.T) {
	oneDay := withIncident(steady(1), 0)
	oneDay.Days[0].Expected, oneDay.History = nil, audit.History{audit.Backlog: points(0, 0, 9, 900, 11, 0, 24, 0)}
	empty := steady(3)
	for i := range empty.Days {
		empty.Days[i].Rows, empty.Days[i].Expected = 0, nil
	}
	stalled := steady(12)
	stalled.Days[11].Rows, stalled.Days[11].Volume = 300, audit.VolumePartial
	stalled.Stalls = []audit.Episode{{Kind: audit.CauseStall, From: hour(200), To: hour(230)}}
	stalled.History = audit.History{audit.Workers: points(120, 4, 150, -1, 170, 4, 200, 0, 230, 6, 280, 6),
		audit.Backlog: points(900, 5, 901, 5)}
	several := withIncident(withIncident(steady(60), 5, audit.Episode{Kind: audit.CauseSeek, From: hour(160), To: hour(160)}), 30)
	several.History = audit.History{audit.BacklogAgeSeconds: points(50, 5, 160, 1e5, 165, 5, 230, -1, 650, 5, 800, 5),
		audit.Jobs: points(50, 1, 725, 2, 735, 1, 800, 1)}
	stray := steady(30)
	stray.Days = slices.Insert(stray.Days, 0, audit.Day{Date: -719000, Rows: 1})
	huge := steady(9)
	huge.Days[3].Rows = 4e12

	for name, c := range map[string]struct {
		table        audit.Table
		want, absent []string
	}{
		"one day": {oneDay, []string{"2026-09-01 (UTC)", "12:00", "Copies", "Incident"}, []string{"Baseline", "Workers", "No data"}},
		"no rows": {empty, []string{"Rows", "0", "1"}, []string{"Copies", "Incident"}},
		"years":   {withIncident(withIncident(steady(3650), 100), 3500), []string{"2030", "Copies", "2,000"}, nil},
		"months":  {steady(400), []string{"Jan 2027", "2026-09-01 to 2027-10-05 (UTC). Each bar is the most unusual of 2 days."}, nil},
		"stall": {stalled, []string{"Stall, no copies", "Workers", "No data", "Partial day"},
			[]string{"Incident", "Copies", "Backlog (messages)"}},
		"several":   {several, []string{"Seek", "Jobs running", "Age of the backlog (minutes)"}, []string{"Workers"}},
		"stray day": {stray, []string{"No data", "2000"}, nil},
		"huge":      {huge, []string{"4T"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			got := texts(t, c.table)
			for _, text := range slices.Concat(c.want, c.absent) {
				if wanted := slices.Contains(c.want, text); slices.Contains(got, text) != wanted {
					t.Errorf("%q wanted: %v, in %q", text, wanted, got)
				}
			}
		})
	}
	if Of(audit.Table{}) != nil {
		t.Error("a table with no days has a chart")
	}
}

func TestUnknownHistoryIsAGap(t *testing.T) {
	axis := span{hour(0).Unix(), hour(24).Unix()}
	levels := levelsOf(points(2, 4, 6, -1, 10, 0, 12, 4, 20, 4), axis, 1)
	want := []span{{hour(0).Unix(), hour(2).Unix()}, {hour(6).Unix(), hour(10).Unix()}, {hour(20).Unix(), hour(24).Unix()}}
	if got := gaps(levels, axis); !slices.Equal(got, want) || len(unbroken(levels)) != 2 {
		t.Errorf("gaps are %v, want %v, between 2 runs of %v", got, want, levels)
	}
}

func TestALongRangeKeepsItsUnusualDays(t *testing.T) {
	table := withIncident(withIncident(steady(3650), 100), 3500)
	table.Days[2000].Rows = 0
	c := Of(table)
	for _, day := range []int{100, 2000, 3500} {
		if !c.hasBar(func(d audit.Day) bool { return d.Date == table.Days[day].Date }) {
			t.Errorf("day %d is not among the %d bars", day, len(c.bars))
		}
	}
}

func TestANameStaysText(t *testing.T) {
	table := steady(3)
	table.Name = "</text><script>&\"\x1b\n\uFFFF\xff-->"
	if got, want := texts(t, table), "</text><script>&\"\\x1b\\n\uFFFD\uFFFD-->"; !slices.Contains(got, want) {
		t.Errorf("%q is not in %q", want, got)
	}
	table.Name = strings.Repeat("folder/", 100) + "events.csv"
	got := texts(t, table)
	if !slices.ContainsFunc(got, func(s string) bool { return strings.HasPrefix(s, "…") && strings.HasSuffix(s, "events.csv") }) {
		t.Errorf("a long name is not cut to its end in %q", got)
	}
}
