package textfile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

type options = textfile.Options

// scanText reads content in blocks of a size, as JSON if it starts like that.
func scanText(t *testing.T, content string, given options, blockSize int) (*textfile.Table, []seenRow, error) {
	t.Helper()
	set := fileset.Set{Kind: fileset.Delimited, Files: []fileset.File{{Path: filepath.Join(t.TempDir(), "file")}}}
	if strings.ContainsAny(content[:1], "{[") || strings.HasPrefix(content, "null") {
		set.Kind = fileset.JSON
	}
	if err := os.WriteFile(set.Files[0].Path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	table, err := textfile.NewTable(t.Context(), set, given)
	if err != nil {
		return nil, nil, err
	}
	table.SetBlockSize(blockSize)
	rows, _, err := scan(t.Context(), table, 3)
	if err != nil {
		return nil, nil, err
	}
	return table, rows, table.CheckLayout(t.Context())
}

func TestDialects(t *testing.T) {
	id := []string{"id"}
	for _, test := range []struct {
		content string
		options options
		want    string
	}{
		{"a,1\n\nc1,c2\na,1", options{NoHeader: true}, "a|1 c1|c2 a|1"},
		{"\uFEFF\n\"a\nz\";1\r\nb;2\r\n", options{NoHeader: true}, "a\nz|1 b|2"},
		{"a,1\rb,2\r", options{NoHeader: true}, "a|1 b|2"},
		{"id\tq\na\t\"x\nb\ty\"\n", options{Quote: "none"}, `a|"x b|y"`},
		{"id\tq\na\t\"x\nb\ty\"\n", options{Quote: `"`}, "a|x\nb\ty"},
		{"id,q\n1,\"Hello\nworld, again\"\n", options{}, "1|Hello\nworld, again"},
		{"id,q\n'a,''b',\"c\n", options{Quote: "'"}, `a,'b|"c`},
		{`id,q` + "\n" + `"a\"","\\"` + "\n" + `"\n""",C:\` + "\n", options{Escape: `\`}, `a"|\\ \n"|C:\`},
		{"id,q\na\\,b,c\\\nd\n\\\\,\\N\n", options{Quote: "none", Escape: `\`}, "a,b|c\nd \\\\|\\N"},
		{`{"n":[{"x":1}],"r":[ {"id":1},null,{"id":2} ],"z":[{"y":1},{"y":2}]}` + "\n", options{Records: "r"}, "1  2"},
		{`{"r":[]}`, options{Records: "r"}, ""},
		{"null\n{\"id\":1}\nnull", options{}, " 1 "},
		{`{"id":1,"lines":[{"sku":2}]}`, options{Names: id}, `1|[{"sku":2}]`},
	} {
		for size := 1; size < 40; size++ {
			table, rows, err := scanText(t, test.content, test.options, size)
			if err != nil {
				t.Fatalf("%q: %v", test.content, err)
			}
			var got []string
			for _, row := range rows {
				got = append(got, strings.ReplaceAll(row.packed, "\x1f", "|"))
			}
			if strings.Join(got, " ") != test.want {
				t.Fatalf("%q in blocks of %d: got %q, want %q", test.content, size, got, test.want)
			}
			again, err := revisit(t.Context(), table, rows)
			if err != nil || !slices.Equal(again, rows) {
				t.Fatalf("%q: revisited %v (%v), want %v", test.content, again, err, rows)
			}
			var whole bytes.Buffer
			err = table.Copy(t.Context(), &whole, func(int64) (bool, error) { return false, nil })
			if err != nil || whole.String() != test.content {
				t.Fatalf("%q: copied as %q (%v)", test.content, &whole, err)
			}
		}
	}
}

func TestErrorsNameTheFlag(t *testing.T) {
	for _, test := range []struct {
		content string
		options options
		want    string
	}{
		{"id\tq\na\t\"x\nb\ty\"\n", options{}, "line 2: a quoted cell runs over 2 lines"},
		{"id,at,q\na,2026-09-07,\"x\nb,2026-09-08,y\"\n", options{}, "--quote none"},
		{"id\tq\na\t\"x\nb\ty\n", options{}, "--quote none"},
		{"id\tq\na\t\"x\" y\n", options{}, "--quote none"},
		{"id,q\na,\"x \\\"y\\\"\"\n", options{}, `--escape '\'`},
		{"id,q\na,\"x \\\", y\"\n", options{}, `--escape '\'`},
		{"id,q\na,'x, y'\n", options{}, `--quote "'"`},
		{"id,q\n", options{Quote: "ab"}, "must be one ASCII punctuation mark"},
		{`{"tags":[1],"data":[{"x":1}]}`, options{}, "--records data"},
		{`{"id":1,"data":[{"id":1,"at":2}]}`, options{Names: []string{"id", "at"}}, "--records data"},
		{`{"data":[]}`, options{Records: "Data"}, "did you mean --records data"},
		{`{"r":[],"r":[{}]}`, options{Records: "r"}, `has "r" twice`},
		{`{"r":[{}]} {"r":[{}]}`, options{Records: "r"}, "a file of only one"},
		{`{"r":[{}],"x":`, options{Records: "r"}, "cut short"},
	} {
		_, _, err := scanText(t, test.content, test.options, 0)
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%q: got error %v, want %q", test.content, err, test.want)
		}
	}
}

func TestAFirstLineThatIsARow(t *testing.T) {
	for content, isRow := range map[string]bool{
		"a,2026-09-07 10:00:00\nb,2026-09-07 10:01:00\n": true,
		"a,2026-09-07 10:00:00\n":                        true,
		"a,07/09/2026\nb,08/09/2026\n":                   true,
		"17,a\n18,b\n":                                   true,
		"1,2\n3,4\n":                                     true,
		"ann\nbob\nann\n":                                true,
		"ann,tea\n" + strings.Repeat("b,c\n", 300) + "ann,tea\n": true,

		"name,drink\nann,tea\n":                         false,
		"country,2020,2021\nFR,1234,5678\n":             false,
		"shop,2026-09-07,2026-09-08\nann,1,2\n":         false,
		"shop,2026-09-07 10:00,2026-09-07 11:00\na,1,2": false,
		"0,1,2\n5,7,2\n":                                false,
		"id,0.25,0.5\n1,3.5,4.5\n":                      false,
		"name,age\nann,3\nname,age\nbob,4\n":            false,
		"name,age\n":                                    false,
	} {
		_, _, err := scanText(t, content, options{}, 0)
		if strings.Contains(fmt.Sprint(err), "give --no-header,") != isRow || (err != nil && !isRow) {
			t.Errorf("%.60q: got error %v", content, err)
		}
		if _, _, err := scanText(t, content, options{HasHeader: true}, 0); err != nil {
			t.Errorf("%.60q with a header: %v", content, err)
		}
	}
}

// Each want has a letter for each row, the same for those that compare equal, and after it the row's key.
func TestPathsAndNulls(t *testing.T) {
	for _, test := range []struct{ content, want string }{
		{"D\n" + strings.Join([]string{
			`'{"id":"k","at":1}'`, `'{"at":2,"id":"k"}'`, `'{"id":"k"}'`, `'{"id": "k","at":1}'`, `'{"id":"k","at":1,"n":1}'`,
			`'{"id":"k","at":1'`, `'{"id":"k","at":2'`, `'{"id":"NULL"}'`, `'{"id":7}'`, `'{"id":"7"}'`,
		}, "\n"), `a:k a:k a:k b:k c:k d: e: f: g:7 h:"7"`},
		{"d,d.id\n'{\"id\":1}',x\n'{\"id\":2}',\\N\n'{\"id\":2}',n/a\n", "a:x b: c:"},
		{`{"d":"{\"id\":\"k\",\"at\":1}"} {"d":"{\"id\":\"k\",\"at\":2}"} {"d":{"id":"k","at":1}} {"d":"k"}`, "a:k a:k b:k c:"},
		{`{"d.id":"k","d":{"id":"j"}} {"d.id":"j","d":{"id":"j"}} {"d":{"id":"j"}} {"d":{"id":"\\N"}}`, "a:k b:j c:j d:"},
		{`{"d.at":1,"d":{"at":1}} {"d.at":2,"d":{"at":1}} {"d.at":1,"d":{"at":2}}`, "a: a: b:"},
	} {
		given := options{Quote: "'", Delimiter: ",", Nulls: []string{"n/a"}, Names: []string{"d.id"}, Delivery: []string{"d.at"}}
		table, _, err := scanText(t, test.content, given, 16)
		if err != nil {
			t.Fatal(err)
		}
		var got, payloads []string
		err = table.EachRow(t.Context(), func(row *textfile.Row) {
			payload := string(row.Pack(nil, []int{table.Column("d.at")}))
			if !slices.Contains(payloads, payload) {
				payloads = append(payloads, payload)
			}
			got = append(got, fmt.Sprintf("%c:%s", 'a'+slices.Index(payloads, payload), row.Key(table.Column("d.id"))))
		})
		if err != nil || strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %s (%v), want %s", test.content, got, err, test.want)
		}
	}
}
