package spec

import (
	"fmt"
	"testing"
)

func TestGrouped(t *testing.T) {
	got := fmt.Sprint(Grouped([]string{"ledger", "brand-new", "key", "tz", "owner", "table"}))
	if want := "[{Common flags [table key]} {More flags [brand-new tz]} {Scheduled runs [ledger owner]}]"; got != want {
		t.Errorf("got %s", got)
	}
}
