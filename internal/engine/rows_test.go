package engine

import (
	"fmt"
	"testing"
	"time"
)

func TestDecode(t *testing.T) {
	type result struct {
		Name  string
		_     string
		Count int64
		At    time.Time
		Rest  []struct{ Yes, No bool }
	}
	got, err := Decode[result](Row{"a", "skipped", "", "1000000", "1", "f"})
	if want := "{a  0 1970-01-01 00:00:01 +0000 UTC [{true false}]}"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v and error %v, want %s", got, err, want)
	}
	for _, bad := range []Row{
		{"a", "", "1.5", ""}, {"a", "", "1e3", ""}, {"a", "", "9223372036854775808", ""}, {"a", "", "1"}, {"a", "", "1", "", "1"},
		{"a", "", "1", "", "2", "0"},
	} {
		if _, err := Decode[result](bad); err == nil {
			t.Errorf("%q was read", bad)
		}
	}
	if _, err := Decode[int64](Row{"1", "2"}); err == nil {
		t.Error("a value too many was dropped")
	}
}
