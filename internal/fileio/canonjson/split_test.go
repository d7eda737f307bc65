package canonjson_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
)

// checkSplit holds Split to the standard library's idea of JSON, and to Members. It reports a valid object.
func checkSplit(t *testing.T, splitter *canonjson.Splitter, data []byte) bool {
	const most = 6
	n := splitter.Split(data, most)
	got := splitter.Members
	extent := canonjson.Measure(data)
	tooLarge := extent.Depth > canonjson.MaxDepth || extent.Commas >= most
	if !bytes.HasPrefix(data, []byte("{")) || extent.Length < 0 || tooLarge || !json.Valid(data[:extent.Length]) {
		if n != 0 {
			t.Fatalf("%q was accepted", data)
		}
		return false
	}
	same := func(a, b canonjson.Member) bool {
		return bytes.Equal(a.Name, b.Name) && bytes.Equal(a.Value, b.Value) && (!a.Canonical || canonical(string(a.Value)) == string(a.Value))
	}
	if want := canonjson.Members(nil, data[:extent.Length]); n != extent.Length || !slices.EqualFunc(got, want, same) {
		t.Fatalf("%q: got %d bytes and %v, want %d and %v", data, n, got, extent.Length, want)
	}
	return true
}

func TestSplitAgreesWithTheStandardLibrary(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	objects := []string{
		`{}`, `{"a":-0.5e+10,"b":0,"c":12E3}`, `{ "a" : true , "b":false,"c":null } x`, `{"\u0061\n":"é\\\"\/\ud83D and a longer text"}`,
		`{"a":[1,{"b":[]},{ }],"c":{"d":"}","e":2}}`, `{"a":1,"a":2,"b":3,"c":4,"d":5,"e":6}`,
		nested(canonjson.MaxDepth), nested(canonjson.MaxDepth + 1),
	}
	const letters = "{}[]\",:\\ \n\t\r\x00\x1f\x7f\xff019+-.eEufgGntx/"
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	// One splitter meets runs of objects that are nearly alike, so that what it remembers of each is tried on the next.
	var splitter canonjson.Splitter
	for i := range 200_000 {
		data := []byte(objects[i/5%len(objects)])
		for range random.IntN(3) {
			at := random.IntN(len(data) + 1)
			data = slices.Replace(data, at, min(len(data), at+random.IntN(2)), []byte{letters[random.IntN(len(letters))]}[:random.IntN(2)]...)
		}
		if checkSplit(t, &splitter, data) {
			valid++
		}
	}
	if valid < 50_000 || valid > 150_000 {
		t.Errorf("%d objects were valid, which tests too little of one side", valid)
	}
}
