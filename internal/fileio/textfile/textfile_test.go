package textfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

func newTable(t *testing.T, kind fileset.Kind, contents ...string) *textfile.Table {
	t.Helper()
	set := fileset.Set{Kind: kind}
	for _, content := range contents {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		set.Files = append(set.Files, fileset.File{Path: path})
	}
	table, err := textfile.NewTable(t.Context(), set, textfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func read(t *testing.T, table *textfile.Table) (rows []map[string]string, err error) {
	t.Helper()
	err = table.EachRow(t.Context(), func(row *textfile.Row) {
		cells := map[string]string{}
		for i, name := range table.Columns {
			cells[name] = string(row.Value(i))
		}
		rows = append(rows, cells)
	})
	return rows, err
}

func utf16LE(text string) string {
	var out []byte
	for _, r := range utf16.Encode([]rune("\uFEFF" + text)) {
		out = append(out, byte(r), byte(r>>8))
	}
	return string(out)
}

func TestShapesOfOneCSVFile(t *testing.T) {
	want := []map[string]string{{"id": "1", "note": `5" disk`}, {"id": "é", "note": ""}}
	for name, content := range map[string]string{
		"quoted":         "id,note\n1,\"5\"\" disk\"\né,\"\"\n",
		"a bare quote":   "id,note\n1,5\" disk\né,",
		"mixed ends":     "\uFEFFid,note\r\n1,5\" disk\né,\r\n",
		"bare returns":   "id,note\r1,5\" disk\ré,\r",
		"blank lines":    "\nid;note\n\n1;5\" disk\n;\né;\n \n",
		"tabs in UTF-16": utf16LE("id\tnote\r\n1\t5\" disk\r\né\t\r\n"),
	} {
		if got, err := read(t, newTable(t, fileset.Delimited, content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q and error %v", name, got, err)
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "csv-spectrum"), "csvs", "*.csv"))
	if len(paths) != 11 {
		t.Fatalf("found %d files, want 11", len(paths))
	}
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		answer, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "..", "json", strings.TrimSuffix(filepath.Base(path), "csv")+"json"))
		var want []map[string]string
		if err := json.Unmarshal(answer, &want); err != nil {
			t.Fatal(err)
		}
		if got, err := read(t, newTable(t, fileset.Delimited, string(content))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q and error %v, want %q", path, got, err, want)
		}
	}
}

// Records of 13 and 17 bytes put each of their bytes, in turn, at the edge of the read buffer.
func TestRecordsAcrossBuffers(t *testing.T) {
	const records = 25_000
	for shift := range 17 {
		pad := strings.Repeat("\n", shift)
		for kind, content := range map[fileset.Kind]string{
			fileset.Delimited: pad + "a,b\r\n" + strings.Repeat("\"x\"\"\r\n\",\"y\"\r\n", records),
			fileset.JSON:      pad + "[" + strings.Repeat(`{"a":"x\"\r\n"} ,`, records-1) + `{"a":"x\"\r\n"}]`,
		} {
			rows, err := read(t, newTable(t, kind, content))
			if err != nil || len(rows) != records || slices.ContainsFunc(rows, func(r map[string]string) bool { return r["a"] != "x\"\r\n" }) {
				t.Fatalf("%s shifted by %d: got %d rows and error %v", kind, shift, len(rows), err)
			}
		}
	}
}

func TestMalformedFiles(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n1,2,\n":         "line 2: the record has 3 cells",
		"a,b\n\"1\"x,2\n":     "line 2: text follows a closing quote",
		"\uFEFFa,b\n1,\xff\n": "line 2: the text is not UTF-8",
		"a,b\n1,\x81\n":       "line 2: the text is neither UTF-8 nor Windows-1252",
		"Report\na,b\n1,2\n":  "If line 1 is a title, name a column",
		"a, b\n" + strings.Repeat("1, 2\n", 20_000) + "1,2\n": "line 20002: no space follows a delimiter",
		utf16LE("a\n") + "\x00\xd8x\x00":                      "line 2: the text is not UTF-16LE",
		"{\"a\":1}\n[1]\n":                                    "line 2: a record must be a JSON object",
		"{\"a\":1}\n{\"a\":":                                  "line 2: the record is never closed",
		"[{\"a\":1},\n":                                       "ends before its array is closed",
		"[{\"a\":1}{\"a\":1}]":                                "a comma is missing",
		"[{\"a\":1},]":                                        "must be a JSON object",
		"[{\"a\":1}]\n[]":                                     "line 2: text follows the end of the array",
	} {
		kind := fileset.Delimited
		if strings.ContainsAny(content[:1], "[{") {
			kind = fileset.JSON
		}
		if _, err := read(t, newTable(t, kind, content)); fault.KindOf(err) != fault.Input || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got error %v, want %q", content, err, want)
		}
	}
}

func TestDifferentRowsPackDifferently(t *testing.T) {
	for kind, content := range map[fileset.Kind]string{
		fileset.Delimited: "a,a,\nx\x1fy,,\nx,y,\nx\x1e_y,,\nxy,,\n,xy,\n,,xy\n",
		fileset.JSON: `{"a":1} {"a":"1"} {"a":1,"a":2} {"a":2} {"a":"1,2"} {"a":[1,2]} ` +
			`{"a":null} {"a":""} {"a":"null"} {"b":1} {} {"\ud800":1} {"\\ud800":1}`,
	} {
		seen := map[string]int64{}
		err := newTable(t, kind, content).EachRow(t.Context(), func(row *textfile.Row) {
			packed := string(row.Pack(nil, nil))
			if other, ok := seen[packed]; ok {
				t.Errorf("%s: the rows at %d and %d pack alike", kind, other, row.Offset)
			}
			seen[packed] = row.Offset
		})
		if err != nil || len(seen) < 6 {
			t.Errorf("%s: read %d rows, with error %v", kind, len(seen), err)
		}
	}
}

func TestCopy(t *testing.T) {
	for name, test := range map[string]struct {
		kind  fileset.Kind
		files []string
		drop  int64
		want  string
	}{
		"the last line":     {fileset.Delimited, []string{"h\r\na\r\nb"}, 2, "h\r\na\r\n"},
		"no final line end": {fileset.Delimited, []string{"h\r\na", "", "\uFEFFh\r\nb\r\nc\r\n"}, 2, "h\r\na\r\nc\r\n"},
		"half a line end":   {fileset.Delimited, []string{"h\r\na\r", "h\nb\nc\n"}, 2, "h\r\na\r\nc\n"},
		"UTF-16":            {fileset.Delimited, []string{utf16LE("h\né\nb\n")}, 2, utf16LE("h\né\n")},
		"ASCII, then 1252":  {fileset.Delimited, []string{"h\na\n", "H\nb\n\xe9\n", "h\nc"}, 2, "h\na\n\xe9\nc"},
		"a header alone":    {fileset.Delimited, []string{"Title\n\nh,i", "h,i\r\na,1\r\nb,2\r\n"}, 2, "Title\n\nh,i\na,1\r\n"},
		"indented lines":    {fileset.JSON, []string{"{\"a\":1}\n\n  {\"a\":2} \r\n{\"a\":3}", "{}"}, 2, "{\"a\":1}\n\n{\"a\":3}\n{}"},
		"an array's first":  {fileset.JSON, []string{"[ {\"a\":1}, {\"a\":2} ]\n"}, 1, "[ {\"a\":2} ]\n"},
		"arrays become one": {fileset.JSON, []string{"[{\"a\":1}]\n", "[]", "[{\"a\":2},{\"a\":3}]\n"}, 2, "[{\"a\":1},{\"a\":3}]\n"},
	} {
		var got bytes.Buffer
		drop := func(position int64) (bool, error) { return position == test.drop, nil }
		err := newTable(t, test.kind, test.files...).Copy(t.Context(), &got, drop)
		if err != nil || got.String() != test.want {
			t.Errorf("%s: got %q and error %v, want %q", name, &got, err, test.want)
		}
	}
}
