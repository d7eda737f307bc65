package canonjson_test

import (
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
)

func canonical(value string) string { return string(canonjson.Append(nil, []byte(value))) }

func TestEqualValuesHaveOneSpelling(t *testing.T) {
	for value, want := range map[string]string{
		`{ "b" : [ 1 , { "y":null, "x":true } , [] ] , "a" : {} }`: `{"a":{},"b":[1,{"x":true,"y":null},[]]}`,
		`{"\u0061":"\u00e9\/\n\"}"}`:                               `{"a":"é/\u000a\"}"}`,
		`"\ud83d\ude00\\"`:                                         `"😀\\"`,
		`-1.50e+3`:                                                 `-1.50e+3`,
	} {
		if got := canonical(value); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestDifferentValuesStayDifferent(t *testing.T) {
	for _, pair := range [][2]string{
		{`1.0`, `1.00`}, {`7`, `"7"`}, {`[1,2]`, `[2,1]`}, {`{"a":null}`, `{}`}, {`"\ud800"`, `"\ud801"`},
		{`{"a":1,"a":2}`, `{"a":2,"a":1}`}, {`{"a":1,"a":2}`, `{"a":2}`}, {`18446744073709551616`, `18446744073709551617`},
	} {
		if canonical(pair[0]) == canonical(pair[1]) {
			t.Errorf("%s and %s are spelled alike", pair[0], pair[1])
		}
	}
}
