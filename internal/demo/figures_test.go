package demo

import (
	"testing"
	"time"
)

func TestFullSizeHasTheReferenceFigures(t *testing.T) {
	want := map[string]int64{
		"09-04": 407_221, "09-05": 394_882, "09-06": 201_447, "09-07": 826_934, "09-08": 731_918, "09-09": 936_934, "09-10": 421_334,
	}
	all := days(1)
	var total int64
	for _, d := range all {
		rows := d.originals
		if d.replayed() {
			rows *= 2
		}
		if wanted, listed := want[d.start.Format("01-02")]; listed && rows != wanted {
			t.Errorf("%s has %d rows, want %d", d.start, rows, wanted)
		}
		total += rows
	}
	if last := all[len(all)-1].start.Format(time.DateOnly); total != 48_630_312 || copies(all) != 1_247_893 || last != "2026-10-14" {
		t.Errorf("got %d rows and %d copies up to %s", total, copies(all), last)
	}
}
