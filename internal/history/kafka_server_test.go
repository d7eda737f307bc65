//go:build heavy

package history_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func openMetrics(partitions ...exported) string {
	var text strings.Builder
	for _, p := range partitions {
		p.each(func(name string, times []int64, values []int) {
			for i := range times {
				fmt.Fprintf(&text, "%s{%s} %d %d\n", name, p.labels, values[i], times[i])
			}
		})
	}
	return text.String()
}

func TestHeavyKafkaLagOnRealPrometheus(t *testing.T) {
	t.Parallel()
	others := []exported{sink(0, keepingUp), sink(2, hidden(130, 200, keepingUp)), sink(3, fixed(-1, -1)), sink(4, fixed(7, 0))}
	of := func(group string, at func(int) *scrape) exported {
		return exported{fmt.Sprintf(`consumergroup=%q,topic="orders",partition="0"`, group), at}
	}
	ofLagExporter := strings.NewReplacer("consumergroup_lag", "consumergroup_group_lag", "current_offset", "group_offset",
		"consumergroup=", "group=").Replace(openMetrics(of("archive", rewound)))
	one := servePrometheus(t, openMetrics(append(others, sink(1, stuck))...))
	several := servePrometheus(t, openMetrics(append(others, sink(1, rewound), of("search", hidden(130, 200, keepingUp)))...)+ofLagExporter)
	events, saved := doubled(t, minute(120), minute(240)), filepath.Join(t.TempDir(), "saved.csv")
	audit := func(flags ...string) clitest.Result {
		return clitest.Run(t, append([]string{"audit", events, "--now", "2026-09-08T06:00:00Z"}, flags...)...)
	}
	const (
		stall = "Stall (weak match). A committed offset stood still while its lag climbed from 2026-09-07 02:00 to 2026-09-07 04:00"
		seek  = "Seek (weak match). The committed offsets went back by at least 17,900 at 2026-09-07 05:00 UTC, " +
			"to messages from as early as 2026-09-07 01:50"
	)
	audit("--prometheus", one).Want(1, stall, `"sink", the only consumer group`, `1 partition: 1 of "orders"`).Without("WARNING", "went back")
	audit("--prometheus", one, "--prometheus-query", "backlog=kafka_consumergroup_lag",
		"--prometheus-query", "committed_offset=kafka_consumergroup_current_offset").Want(1, stall).Without("WARNING")
	audit("--prometheus", one, "--prometheus-query", "backlog=sum(kafka_consumergroup_lag)",
		"--prometheus-query", "committed_offset=sum(kafka_consumergroup_current_offset)").Want(1, "Cause unknown").Without("went back")

	audit("--prometheus", several).Want(3, "200 copies", "archive, search and sink; pick with --consumer-group")
	audit("--prometheus", several, "--prometheus-query", "committed_offset=kafka_consumergroup_current_offset").
		Want(3, "pick with --consumer-group")
	audit("--prometheus", several, "--consumer-group", "snk").Want(3, `Did you mean "sink"?`)
	audit("--prometheus", several, "--consumer-group", "search").Want(1, "Cause unknown", "no stalled_partitions readings from")
	audit("--prometheus", several, "--consumer-group", "archive").Want(1, seek)
	audit("--prometheus", several, "--consumer-group", "sink", "--save-history", saved).Want(1, seek).Without("WARNING", "stood still")
	audit("--history", saved).Want(1, seek)
	audit("--prometheus", one, "--now", "2026-09-08T06:00:00Z", "--consumer-group", "sink", "--prometheus-query", "workers=vector(3)").
		Want(1, stall).Without("WARNING")
}
