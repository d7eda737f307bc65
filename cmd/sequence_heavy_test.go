//go:build heavy && unix

package cmd_test

import "testing"

func TestHeavyHolesInOtherFormats(t *testing.T) {
	for _, file := range []string{"events.jsonl", "events.parquet"} {
		t.Run(file, func(t *testing.T) { testHoles(t, append(numberedDuckDB(t, file), "--sequence-by", "p")) })
	}
}
