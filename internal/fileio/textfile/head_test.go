package textfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

// Each case is near the line between two readings, where the wrong one would hide a row or merge two.
func TestWhereTheHeaderIs(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"one column":                     {"id\na\n\nb\nid\n", `["id"] ["a"] ["b"] ["id"]`},
		"one column under a title":       {"My ids\nid\na\n", `["id"] ["a"]`},
		"one column that lists names":    {"name\na\nid\n", `["name"] ["a"] ["id"]`},
		"one column with commas":         {"name\nSmith, J\n", "line 2: the record has 2 cells and the header has 1"},
		"a short header":                 {"id\na,1\nb,2\n", "line 2: the record has 2 cells and the header has 1"},
		"a short header, then a gap":     {"id,x\n\na,b,c\n", "line 3: the record has 3 cells and the header has 2"},
		"a row that holds a name":        {"column,type\nid,text\n", `["column" "type"] ["id" "text"]`},
		"two tables":                     {"x,id\n1,a\nx,id,y\n2,b,c\n", "line 3: the record has 3 cells"},
		"details as wide as the table":   {"Exported,today\n\nid,x\na,1\n", `["id" "x"] ["a" "1"]`},
		"rows, a gap and a header":       {"a,1,2\n\nid,x,y\nb,3,4\n", `["a" "1" "2"] ["id" "x" "y"] ["b" "3" "4"]`},
		"groups above the names":         {"Who,,What\nID,x,y\na,1,2\n", `["ID" "x" "y"] ["a" "1" "2"]`},
		"a title with an open quote":     {"\"Events\nid,x\na,1\n", `["id" "x"] ["a" "1"]`},
		"a title with no name to go by":  {"Events\n\nk,v\na,1\n", `["k" "v"] ["a" "1"]`},
		"numbers are no header":          {"k\n\n1,2\n", "line 3: the record has 2 cells"},
		"more commas than semicolons":    {"id;a, b, c\n1;2,5\n", `["id" "a, b, c"] ["1" "2,5"]`},
		"spaces in the header alone":     {"id, x\na,1\na, 1\n", `["id" " x"] ["a" "1"] ["a" " 1"]`},
		"spaces throughout":              {"x, id\n1,  a\n2, \n", `["x" "id"] ["1" " a"] ["2" ""]`},
		"a sep line against a count":     {"sep=|\na,b|c\n1,2|3\n", `["a,b" "c"] ["1,2" "3"]`},
		"a cell of spaces is not a gap":  {"id,x\n ,\n", `["id" "x"] [" " ""]`},
		"half of the header is a record": {"id,x\nid,y\n", `["id" "x"] ["id" "y"]`},
	} {
		r, err := textfile.ReadCSV("file", []byte(test.text), textfile.Options{Names: []string{"id"}})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := fmt.Sprintf("%q", r.Header)
		for r.Next() {
			got += fmt.Sprintf(" %q", r.Cells())
		}
		if got != test.want && !strings.Contains(fmt.Sprint(r.Err()), test.want) {
			t.Errorf("%s: got %s and error %v, want %s", name, got, r.Err(), test.want)
		}
	}
}

func TestReadSmall(t *testing.T) {
	// Each é of the long text lies across the edge of some read.
	faces := "x" + strings.Repeat("😀\uFFFD", 5000)
	long := "x" + strings.Repeat("é", 70_000)
	for content, want := range map[string]string{
		"é: 1": "é: 1", "\uFEFFé: 1": "é: 1", "\xe9: 1": "é: 1", utf16LE("é: 1"): "é: 1", "": "", long: long,
		utf16LE(faces): faces, "a\x00b\x00": "ab", "\x00a\x00b": "ab", "\xfe\xff\x00\xe9": "é", "abc\x00": "is not text in just one of",
		"\xdf\x93" + strings.Repeat("\xe4", 10): "ß“" + strings.Repeat("ä", 10),
		"é and \xe9":                            "is not text in just one of",
		utf16LE("a") + "b":                      "is not text in just one of",
		utf16LE("a\uFFFD😀"):                     "a\uFFFD😀",
		utf16LE("a\uFFFD") + "\x00\xdc":         "is not text in just one of",
		"a\x81":                                 "is not text in just one of",
		long + long:                             "is larger than 256 KiB",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := textfile.ReadSmall(path, 256<<10)
		if (err == nil && string(got) != want) || (err != nil && (want == "" || !strings.Contains(err.Error(), want))) {
			t.Errorf("%.20q: got %.20q and error %v, want %.20q", content, got, err, want)
		}
	}
}
