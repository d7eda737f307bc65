package duckdb_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// events has a copy in the middle, a conflict, and two keyless rows that are alike and must both survive.
func events(withCopy bool) [][]string {
	rows := [][]string{
		{"event_id", "event_timestamp", "page"},
		{"a", "2026-09-12 10:30:00", "café, “x”"},
		{"b", "2026-09-13 23:30:00", "two\nlines"},
		{"a", "2026-09-12 10:30:00", "café, “x”"},
		{"c", "2026-09-14 00:30:00", `5" disk; |`},
		{"c", "2026-09-14 00:30:00", "007"},
		{"", "2026-09-14 12:30:00", ""},
		{"", "2026-09-14 12:30:00", ""},
	}
	if withCopy {
		return rows
	}
	return slices.Delete(rows, 3, 4)
}

// A saver writes rows as some program would.
type saver func(rows [][]string) string

func separated(delimiter rune) saver {
	return func(rows [][]string) string {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = delimiter
		_ = w.WriteAll(rows) // A strings.Builder cannot fail.
		return text.String()
	}
}

var commas = separated(',')

func (s saver) then(change func(string) string) saver {
	return func(rows [][]string) string { return change(s(rows)) }
}

func (s saver) under(title string) saver {
	return s.then(func(text string) string { return title + text })
}

func (s saver) replacing(pairs ...string) saver { return s.then(strings.NewReplacer(pairs...).Replace) }

func (s saver) in(e encoding.Encoding) saver {
	return s.then(func(text string) string { return must(e.NewEncoder().String(text)) })
}

func eachLine(line func(i int, cells []string) string) saver {
	return func(rows [][]string) (text string) {
		for i, row := range rows {
			text += line(i, row)
		}
		return text
	}
}

func quoted(cells []string, between string) string {
	cells = slices.Clone(cells)
	for i, cell := range cells {
		cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return strings.Join(cells, between)
}

func endedBy(end string) saver {
	return eachLine(func(_ int, cells []string) string { return quoted(cells, ",") + end })
}

// objects fills a format with each row's cells, as JSON strings.
func objects(format string) saver {
	return eachLine(func(i int, cells []string) string {
		if i == 0 {
			return ""
		}
		return fmt.Sprintf(format, cells[0], cells[1], cells[2])
	})
}

var jsonLines = objects(`{"event_id":%q,"event_timestamp":%q,"page":%q}` + "\n")

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return packed.String()
}

func zstded(text string) string {
	return string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil))
}

// unpacked reads a file as its name promises.
func unpacked(path string) string {
	data := must(os.ReadFile(path))
	switch filepath.Ext(path) {
	case ".gz":
		data = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
	case ".zst":
		data = must(must(zstd.NewReader(nil)).DecodeAll(data, nil))
	}
	return string(data)
}

// answer is what must not depend on how a file was saved.
type answer struct {
	Totals audit.Totals
	Days   []audit.Day
	Copies []string
}

func answerOf(table audit.Table) answer {
	a := answer{Totals: table.Totals, Days: table.Days}
	for _, incident := range table.Incidents {
		a.Copies = append(a.Copies, fmt.Sprint(incident.FirstCopyTime, incident.Cause.Kind, incident.Cause.Evidence))
	}
	return a
}

func auditOf(t *testing.T, source string, flags ...string) audit.Table {
	t.Helper()
	command := []string{"audit", source, "--format", "json", "--fail-on", "never", "--now", "2026-10-01"}
	return clitest.Run(t, append(command, flags...)...).Want(0).Table()
}

func cleanAnswer(t *testing.T, flags ...string) answer {
	t.Helper()
	want := answerOf(auditOf(t, clitest.Write(t, "clean.csv", commas(events(true))), flags...))
	totals := audit.Totals{Rows: 7, KeylessRows: 2, DistinctKeys: 3, DuplicatedKeys: 2, SurplusRows: 2, Copies: 1, ConflictingKeys: 1}
	if want.Totals != totals {
		t.Fatalf("the clean file gives %+v", want.Totals)
	}
	return want
}

func wantAnswer(t *testing.T, table audit.Table, want answer, note string) {
	t.Helper()
	if got := answerOf(table); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if notes := strings.Join(table.Notes, " "); (notes == "") != (note == "") || !strings.Contains(notes, note) {
		t.Errorf("the notes are %q, want %q", notes, note)
	}
}

// clean plans and applies a repair, and returns the cleaned file's text.
func clean(t *testing.T, source, name string, flags ...string) string {
	t.Helper()
	folder := t.TempDir()
	cleaned, plan := filepath.Join(folder, name), filepath.Join(folder, "the.plan")
	clitest.Run(t, append([]string{"dedupe", "plan", source, "--cleaned-file", cleaned, "--plan-file", plan}, flags...)...).Want(0)
	clitest.Run(t, "dedupe", "apply", plan, "--yes").Want(0)
	return unpacked(cleaned)
}

// Each shape gives the clean file's answer, and its cleaned file is what the same program would have saved without the copy.
func TestShapes(t *testing.T) {
	want := cleanAnswer(t)
	const header = "event_id,event_timestamp,page\n"
	for _, shape := range []struct {
		file  string
		save  saver
		note  string
		flags []string
	}{
		{file: "semicolons.csv", save: separated(';')},
		{file: "tabs [1] (copy).TSV", save: separated('\t')},
		{file: "bars.txt", save: separated('|')},
		{file: "no extension", save: commas.then(func(text string) string { return strings.TrimSuffix(text, "\n") })},
		{file: "sep.csv", save: separated(':').under("\uFEFFsep=:\r\n")},
		{file: "title.csv", save: separated(';').under("\"Events\" for May, June, July\n"), note: "header is on line 2"},
		{file: "padded title.csv", save: commas.under("Events,,\nSorted by,event_id,\n,,\n"), note: "header is on line 4"},
		{file: "blank rows.csv", save: commas.replacing("007\n", "007\n\n,,\n  \n\"\",\"\",\"\"\n").under("\n")},
		{file: "crlf.csv", save: endedBy("\r\n")},
		{file: "cr.csv", save: endedBy("\r")},
		{file: "mixed ends.csv", save: commas.replacing("007\n", "007\r\n", "page\n", "page\r\n")},
		{file: "header case.csv", save: commas.replacing(header, "EVENT_ID , Event_Timestamp,page \n")},
		{file: "odd headers.csv", save: endedBy(",x,,\n").replacing(`"page",x`, `"page",page`)},
		{file: "spaced.csv", save: eachLine(func(_ int, cells []string) string { return quoted(cells, ", ") + "\n" }), note: "a space follows"},
		{file: "joined.csv", save: commas.replacing("007\n", "007\n"+header+"\uFEFF"+header), note: "header appears again"},
		{file: "utf-16.txt", save: separated('\t').under("Events\r\n").in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), note: "line 2"},
		{file: "utf-16be.csv", save: commas.replacing("007", "\uFFFD😀").in(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM))},
		{file: "1252.csv", save: commas.in(charmap.Windows1252), note: "read as Windows-1252"},
		{file: "late 1252.csv", save: commas.replacing(header, header+strings.Repeat(strings.Repeat(" ", 999)+"\n", 600)).
			in(charmap.Windows1252), note: "Windows-1252"},
		{file: "packed.csv.gz", save: commas},
		{file: "packed.jsonl.zst", save: jsonLines},
		{file: "json.txt", save: jsonLines.in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		{file: "reordered.jsonl", save: objects(`{"page":%[3]q, "n":18446744073709551617, "event_timestamp":%[2]q, "event_id":%[1]q}`+"\r\n").
			replacing(`, "event_id":""`, "")},
		{file: "nested.jsonl", save: objects(`{"e":{"id":%q,"at":{"utc":%q}},"page":%q}` + "\n"),
			flags: []string{"--key", "e.id", "--time-column", "e.at.utc"}},
	} {
		t.Run(shape.file, func(t *testing.T) {
			text := shape.save(events(true))
			switch filepath.Ext(shape.file) {
			case ".gz":
				text = gzipped(text[:40]) + gzipped(text[40:])
			case ".zst":
				text = zstded(text)
			}
			path := clitest.Write(t, shape.file, text)
			wantAnswer(t, auditOf(t, path, shape.flags...), want, shape.note)
			if got, want := clean(t, path, shape.file, shape.flags...), shape.save(events(false)); got != want {
				t.Errorf("the cleaned file is %.500q\nwant %.500q", got, want)
			}
		})
	}
}

func TestFilesOfSeveralShapes(t *testing.T) {
	want, rows := cleanAnswer(t), events(true)
	first, second := rows[:3], slices.Concat(rows[:1], rows[3:])
	reversed := eachLine(func(_ int, cells []string) string {
		return quoted([]string{cells[2], cells[1], cells[0], ""}, ",") + "\n"
	})
	for name, test := range map[string]struct {
		first, second saver
		note, refusal string
	}{
		"titles and letter case": {commas.under("May\n\n"), commas.replacing("event_id,", " Event_ID,").under("\uFEFFJune\n").then(gzipped),
			"header is on line", ""},
		"a title like a row": {commas, commas.under("z,2026-09-12,\n"), "header is on line 2", "could be rows"},
		"columns":            {commas, reversed, "", "differ in header"},
		"delimiters":         {commas, separated(';'), "", "differ in delimiter"},
		"encodings":          {commas, commas.in(charmap.Windows1252), "Windows-1252", "differ in encoding"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Dir(clitest.Write(t, "1.csv", test.first(first)))
			must(0, os.WriteFile(filepath.Join(folder, "2.csv"), []byte(test.second(second)), 0o600))
			wantAnswer(t, auditOf(t, folder), want, test.note)
			if test.refusal != "" {
				out := t.TempDir()
				clitest.Run(t, "dedupe", "plan", folder, "--cleaned-file", filepath.Join(out, "out.csv"), "--plan-file", filepath.Join(out, "plan")).
					Want(4, test.refusal)
			} else if got := clean(t, folder, "out.csv"); got != test.first(events(false)) {
				t.Errorf("the cleaned file is %q", got)
			}
		})
	}
}
