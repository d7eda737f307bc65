package textfile_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

// seenRow is all that can be learned of a row.
type seenRow struct {
	offset                   int64
	body, key, value, packed string
}

func see(table *textfile.Table, row *textfile.Row) seenRow {
	key, moment := row.Key(table.Column("id")), row.Value(table.Column("at"))
	return seenRow{row.Offset, string(row.Body()), string(key), string(moment), string(row.Pack(nil, nil))}
}

type collector struct {
	table      *textfile.Table
	room       int
	rows       []seenRow
	all        *[]seenRow
	forgotRows int
}

func (c *collector) Add(row *textfile.Row) bool {
	c.rows = append(c.rows, see(c.table, row))
	return len(c.rows) < c.room
}

func (c *collector) Commit(first int64) error {
	if first != int64(len(*c.all))+1 {
		return fmt.Errorf("position %d follows %d rows", first, len(*c.all))
	}
	*c.all, c.rows = append(*c.all, c.rows...), nil
	return nil
}

func (c *collector) Reset() { c.rows, c.forgotRows = nil, c.forgotRows+len(c.rows) }

// scan also counts the rows that a wrong guess gave.
func scan(ctx context.Context, table *textfile.Table, room int) (rows []seenRow, forgotten int, err error) {
	var batches []textfile.Batch
	for range 3 {
		batches = append(batches, &collector{table: table, room: room, all: &rows})
	}
	err = table.Scan(ctx, batches...)
	for _, batch := range batches {
		forgotten += batch.(*collector).forgotRows
	}
	return rows, forgotten, err
}

func revisit(ctx context.Context, table *textfile.Table, seen []seenRow) (again []seenRow, err error) {
	var offsets []int64
	for _, row := range seen {
		offsets = append(offsets, row.offset)
	}
	var mutex sync.Mutex
	visit := func(row *textfile.Row) error {
		mutex.Lock()
		defer mutex.Unlock()
		again = append(again, see(table, row))
		return nil
	}
	err = table.Revisit(ctx, offsets, visit, visit, visit)
	slices.SortFunc(again, func(a, b seenRow) int { return cmp.Compare(a.offset, b.offset) })
	return again, err
}

func TestBlocksGiveWhatOneReaderDoes(t *testing.T) {
	folder, options := t.TempDir(), textfile.Options{Names: []string{"id"}, Delivery: []string{"m.at"}}
	var read, failed, forgotten int
	for seed := range uint64(1500) {
		random := awkward{rand.New(rand.NewPCG(seed, 0))}
		set := random.files(t, folder)
		plain, err := textfile.NewTable(t.Context(), set, options)
		if err != nil {
			continue
		}
		var want []seenRow
		wantErr := plain.EachRow(t.Context(), func(row *textfile.Row) { want = append(want, see(plain, row)) })

		table, _ := textfile.NewTable(t.Context(), set, options)
		table.SetBlockSize(1 + random.IntN(1<<random.IntN(10)))
		got, wrong, err := scan(t.Context(), table, 1+random.IntN(12))
		if fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("seed %d: got the error %v, want %v", seed, err, wantErr)
		}
		forgotten += wrong
		if err != nil {
			failed++
			continue
		}
		read += len(got)
		if !slices.Equal(got, want) || !slices.Equal(table.Columns, plain.Columns) || !slices.Equal(table.Notes(), plain.Notes()) {
			t.Fatalf("seed %d: got %#v, %q and %q\nwant %#v, %q and %q", seed, got, table.Columns, table.Notes(), want, plain.Columns, plain.Notes())
		}

		want = slices.DeleteFunc(want, func(seenRow) bool { return random.IntN(3) > 0 })
		got, err = revisit(t.Context(), table, want)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: revisited %#v (%v), want %#v", seed, got, err, want)
		}
	}
	if read < 10_000 || failed < 100 || forgotten < 100 {
		t.Errorf("the files gave only %d rows, %d errors and %d rows from wrong guesses", read, failed, forgotten)
	}
}

func TestDistantRowsAreRevisited(t *testing.T) {
	var text strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&text, "%d,x\n", i)
	}
	for _, content := range []string{"id,at\n" + text.String(), utf16LE("id,at\n" + text.String())} {
		table := newTable(t, fileset.Delimited, content, content)
		rows, _, _ := scan(t.Context(), table, 1000)
		want := []seenRow{rows[1], rows[15_000], rows[15_001], rows[29_999], rows[50_000]}
		if got, err := revisit(t.Context(), table, want); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
}

func TestCommonFilesAreCutRightly(t *testing.T) {
	for content, kind := range map[string]fileset.Kind{
		"id,at\r\n" + strings.Repeat("1,\"two\r\nlines\"\r\n", 500):                  fileset.Delimited,
		strings.Repeat(`{"id":1,"at":[{},{}]}`+"\n", 500):                            fileset.JSON,
		"[" + strings.Repeat("\n  {\n    \"id\": 1\n  },", 499) + "\n  {\"id\": 1}]": fileset.JSON,
	} {
		table := newTable(t, kind, content)
		table.SetBlockSize(100)
		if rows, forgotten, err := scan(t.Context(), table, 1000); err != nil || len(rows) != 500 || forgotten > 0 {
			t.Errorf("%.30q: got %d rows, %d more from wrong guesses, and %v", content, len(rows), forgotten, err)
		}
	}
}

func TestACancelledScanIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := scan(ctx, newTable(t, fileset.JSON, "{}"), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAChangedFileIsNotRevisited(t *testing.T) {
	set := fileset.Set{Kind: fileset.Delimited, Files: []fileset.File{{Path: filepath.Join(t.TempDir(), "file")}}}
	write := func(text string) {
		if err := os.WriteFile(set.Files[0].Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("id,at\n1,2\n")
	table, err := textfile.NewTable(t.Context(), set, textfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rows, _, _ := scan(t.Context(), table, 1)
	write("id,at\n")
	if table.HasGrown() {
		t.Error("a file that was cut short has grown")
	}
	write("id,at\n1,23\n")
	if !table.HasGrown() {
		t.Error("a longer file has not grown")
	}
	_, err = revisit(t.Context(), table, rows)
	for _, err := range []error{err, table.CheckUnchanged()} {
		if !strings.Contains(fmt.Sprint(err), "changed while it was being read") {
			t.Errorf("got %v", err)
		}
	}
}
