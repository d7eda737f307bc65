//go:build heavy

package cmd_test

import (
	"fmt"
	"testing"
)

func TestHeavyMoreNights(t *testing.T) {
	for seed := uint64(3); seed < 6; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { postgresFeed(t).liveThrough(60, seed, "--changed-since", "25h") })
	}
}
