package textfile

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomText(random *rand.Rand, letters string) []byte {
	text := make([]byte, random.IntN(30))
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return text
}

func TestSplitToEqualsBytesSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		line := randomText(random, ",,-+\xac\xd3\x00\xffaaaa")
		want := bytes.Split(line, []byte(","))
		places := random.Perm(len(want))
		row := Row{unsplit: line, places: places, delimiter: ','}
		row.widen(len(want))
		for _, i := range random.Perm(len(want)) {
			if got, _ := row.filled(places[i]); !bytes.Equal(got, want[i]) {
				t.Fatalf("cell %d of %q is %q", i, line, got)
			}
		}
	}
}

func TestMayBeJSONEqualsASearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[bool]int{}
	for i := range 50_000 {
		text := randomText(random, []string{"09+-.eE", "+-Z]z|;\xac\xdb\xdc\xfb\x00/:"}[i%2])
		if len(text) > 0 && random.IntN(2) == 0 {
			text[random.IntN(len(text))] = byte(random.IntN(256))
		}
		isNumber := len(text) > 0 && len(bytes.Trim(text, "0123456789+-.eE")) == 0
		want := isNumber || slices.ContainsFunc(text, func(b byte) bool { return bytes.IndexByte([]byte(`,[{\`), b) >= 0 })
		if mayBeJSON(text) != want {
			t.Fatalf("%q: want %t", text, want)
		}
		outcomes[want]++
	}
	if outcomes[true] < 10_000 || outcomes[false] < 10_000 {
		t.Errorf("the outcomes were %v, which tests too little of one side", outcomes)
	}
}
