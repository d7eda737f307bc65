package textfile

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestPlainRecordsAreWhatTheSplitterFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{",", ",", ",", "a", "b", "long enough", " ", "\r", "\n", "\r\n", `"`, byteOrderMark, "é"}
	plain := 0
	for range 200_000 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		data := []byte(text.String() + "\nz")
		header := [][]string{{"a", "b"}, {"", "b", ""}, {"a", ""}, {"a"}}[random.IntN(4)]
		quick := &Reader{Header: header, csv: csvSplitter{dialect: dialect{delimiter: ',', quote: '"'}}}
		full := *quick
		n := quick.csv.plainRecord(data, quick.Header)
		if n == 0 {
			continue
		}
		plain++
		want, err := full.splitAnyLine(data, false)
		if n != want || err != nil || full.role != record || !reflect.DeepEqual(quick.Cells(), full.Cells()) {
			t.Fatalf("%q under %q: got %d bytes of %q, want %d of %q in role %d (%v)",
				data, quick.Header, n, quick.Cells(), want, full.Cells(), full.role, err)
		}
	}
	if plain < 10_000 {
		t.Errorf("only %d lines were plain", plain)
	}
}
