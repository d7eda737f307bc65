package textfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/fileset"
)

// The records come in runs with the same names, so that what is remembered of one is used for the next.
func TestRememberedNamesEqualNamesReadAfresh(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spellings := []string{`"a":`, `"\u0061":`, `"b":`, `"b" : `, `"\u0062":`, `"ab":`, `"c":`}
	names := []string{`"a":`, `"b":`, `"c":`, `"ab":`}
	var lines []string
	for i := range 20_000 {
		if random.IntN(4) == 0 {
			names[random.IntN(len(names))] = spellings[random.IntN(len(spellings))]
		}
		var members []string
		for place, name := range names[:max(random.IntN(20)-15, len(names)*random.IntN(2))] {
			members = append(members, fmt.Sprint(name, 10*i+place))
		}
		lines = append(lines, "{"+strings.Join(members, ",")+"}\n")
	}
	table := &Table{kind: fileset.JSON, index: map[string]int{}, folded: map[string][]int{}, nulls: newNullSet(nil)}
	start := func(text string) (*rowMaker, *Reader) {
		return table.newRowMaker(&tableFile{}), &Reader{isJSON: true, data: []byte(text)}
	}
	rows, reader := start(strings.Join(lines, ""))
	for _, line := range lines {
		fresh, alone := start(line)
		if !rows.next(reader) || !fresh.next(alone) {
			t.Fatalf("%s was not read: %v", line, reader.Err())
		}
		if got, want := rows.row.Pack(nil, nil), fresh.row.Pack(nil, nil); !bytes.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", line, got, want)
		}
	}
}
