//go:build heavy

package clickhouse_test

import (
	"flag"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

var wholeSuite = flag.Bool("whole-suite", false, "also run the slow tests of what all engines share")

func TestHeavySuite(t *testing.T) {
	server := start(t)
	quickly := func(_, database string) string { return server.URL(chtest.Quick, database) }
	h := harness(server, quickly, "ORDER BY tuple()", 3)
	if !*wholeSuite {
		h.Omits = []string{"UndoAfterRedaction", "ByIDAfterChanges", "RecordIsData", "NullsOrderNothing"}
	}
	enginetest.Run(t, h)
}

func TestHeavyRandomTablesOverHTTP(t *testing.T) {
	server := start(t)
	enginetest.RunProperty(t, harness(server, server.HTTPURL, "PARTITION BY toDate(loaded_at) ORDER BY org", 2))
}
