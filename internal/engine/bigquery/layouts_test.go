//go:build heavy || live

package bigquery_test

import (
	"testing"

	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

func TestHeavyLayouts(t *testing.T) {
	t.Parallel()
	standInWarehouse(t).runOtherLayouts(t, 8)
}

// runOtherLayouts runs the suite on tables that are not partitioned by the event's time alone.
func (w warehouse) runOtherLayouts(t *testing.T, trials int) {
	t.Run("by ingestion time", func(t *testing.T) { enginetest.Run(t, w.harness("PARTITION BY _PARTITIONDATE", trials)) })
	for name, layout := range map[string]string{
		"by integer range":  "PARTITION BY RANGE_BUCKET(batch, GENERATE_ARRAY(0, 10, 2))",
		"by arrival":        "PARTITION BY TIMESTAMP_TRUNC(loaded_at, HOUR)",
		"a required filter": "PARTITION BY DATE(event_timestamp) OPTIONS(require_partition_filter = true)",
		"unpartitioned":     "",
	} {
		t.Run(name, func(t *testing.T) { enginetest.RunProperty(t, w.harness(layout, trials)) })
	}
}
