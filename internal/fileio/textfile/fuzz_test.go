package textfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

// FuzzRecords holds any file to this: it is refused as bad input, or a copy of it is the same bytes,
// and a copy less some records has exactly the others.
func FuzzRecords(f *testing.F) {
	for _, seed := range []string{
		"id,b\r\n1,\"x\"\"\n\"\r\n\r\n2,y", "\uFEFFsep=;\nTitle\n\nid;b\r1;\xc3\xa9\rid;b\r", "id, b\n1, \"x\"\n2,\n",
		"id\n\xe9\n\x80\n", utf16LE("id\tb\n1\té\n2\t3"),
		`{"id":1,"m":{"at":"\ud800"}} {"id":"\\"}` + "\n\n{}", ` [ {"id":1} , {"id":[{}]},{} ] `,
	} {
		f.Add([]byte(seed), uint8(2))
	}
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, content []byte, dropped uint8) {
		set := fileset.Set{Kind: fileset.Delimited, Files: []fileset.File{{Path: path}}}
		if bytes.IndexAny(bytes.TrimSpace(content), "{[") == 0 {
			set.Kind = fileset.JSON
		}
		scan := func(content []byte) (table *textfile.Table, bodies []string, err error) {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			table, err = textfile.NewTable(t.Context(), set, textfile.Options{Names: []string{"id"}, Delivery: []string{"m.at"}})
			if err != nil {
				return nil, nil, err
			}
			err = table.EachRow(t.Context(), func(row *textfile.Row) { bodies = append(bodies, string(row.Body())) })
			return table, bodies, err
		}
		table, bodies, err := scan(content)
		if err != nil && fault.KindOf(err) != fault.Input {
			t.Fatalf("not bad input: %v", err)
		}
		isPacked := bytes.HasPrefix(content, []byte("\x1f\x8b")) || bytes.IndexAny(content, "(P") == 0
		if err != nil || len(bodies) == 0 || isPacked {
			return
		}
		copyLess := func(dropped uint8) (out bytes.Buffer) {
			if err := table.Copy(t.Context(), &out, func(position int64) (bool, error) { return dropped>>(position-1)&1 == 1, nil }); err != nil {
				t.Fatal(err)
			}
			return out
		}
		if whole := copyLess(0); !bytes.Equal(whole.Bytes(), content) {
			t.Fatalf("a whole copy is %q", &whole)
		}
		var want []string
		for i, body := range bodies {
			if dropped>>i&1 == 0 {
				want = append(want, body)
			}
		}
		less := copyLess(dropped)
		reread, got, err := scan(less.Bytes())
		// Where the dropped records were the ground for a guess, the file reads another way, and apply's proof refuses it.
		sameGuesses := err == nil && slices.Equal(reread.Notes(), table.Notes()) &&
			(table.IsJSON() || slices.Equal(reread.Columns, table.Columns))
		mayGuess := len(table.Notes()) > 0 || !strings.HasPrefix(string(content), "id,")
		if (sameGuesses || !mayGuess) && !slices.Equal(got, want) {
			t.Fatalf("the copy %q has the records %q (%v), want %q", &less, got, err, want)
		}
	})
}
