//go:build heavy

package clickhouse_test

import (
	"testing"

	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

func TestHeavySuite(t *testing.T) {
	server := start(t)
	enginetest.Run(t, harness(server, server.URL, "ORDER BY tuple()", 3))
}

func TestHeavyRandomTablesOverHTTP(t *testing.T) {
	server := start(t)
	enginetest.RunProperty(t, harness(server, server.HTTPURL, "PARTITION BY toDate(loaded_at) ORDER BY org", 2))
}
