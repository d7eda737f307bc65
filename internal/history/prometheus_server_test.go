//go:build heavy

package history_test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/google"
	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// startPrometheus serves the reference incident's days from a real server, as Kafka's and Google's exporters would name them.
func startPrometheus(t *testing.T) string {
	reference := cloud.Reference(t, copies/2).Series
	var text strings.Builder
	for _, s := range []struct {
		name   string
		source int
	}{
		{`kafka_consumergroup_lag{consumergroup="sink",partition="0"}`, 0}, {`kafka_consumergroup_lag{consumergroup="sink",partition="1"}`, 0},
		{`kube_deployment_status_replicas_available{deployment="sink"}`, 2},
		{history.ExportedName(google.BacklogMetric) + `{subscription_id="user-events-sub"}`, 0},
		{history.ExportedName(google.BacklogAgeMetric) + `{subscription_id="user-events-sub"}`, 1},
	} {
		// Two minutes apart, so that every other step of a query repeats a sample.
		for at := cloud.StallStart.Add(-time.Hour); at.Before(cloud.Drained.Add(time.Hour)); at = at.Add(2 * time.Minute) {
			fmt.Fprintf(&text, "%s %d %d\n", s.name, reference[s.source].Value(at), at.Unix())
		}
	}
	return servePrometheus(t, text.String())
}

// servePrometheus starts a real server that holds some lines of OpenMetrics.
func servePrometheus(t *testing.T, samples string) string {
	data := t.TempDir()
	load := exec.Command(testenv.Program(t, "promtool"), "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h",
		clitest.Write(t, "samples.txt", samples+"# EOF\n"), filepath.Join(data, "data"))
	if output, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	address := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	server := exec.CommandContext(t.Context(), testenv.Program(t, "prometheus"), "--config.file", clitest.Write(t, "prometheus.yml", "{}"),
		"--storage.tsdb.path", filepath.Join(data, "data"), "--storage.tsdb.retention.time=100y", "--web.listen-address", address)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has killed it.
	for range 600 {
		if status, _ := get("http://" + address + "/-/ready"); status == http.StatusOK {
			return "http://" + address
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("Prometheus did not start")
	return ""
}

func get(address string) (status int, body string) {
	response, err := http.Get(address)
	if err != nil {
		return 0, ""
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestHeavyRealPrometheus(t *testing.T) {
	t.Parallel()
	address, events := startPrometheus(t), doubled(t, cloud.StallStart, cloud.StallEnd)
	audit := func(flags ...string) clitest.Result {
		return clitest.Run(t, append([]string{"audit", events, "--prometheus", address, "--now", "2026-10-15T06:00:00Z"}, flags...)...)
	}
	const lag, replicas = `backlog=kafka_consumergroup_lag{consumergroup="sink"}`, "workers=sum(kube_deployment_status_replicas_available)"
	audit("--prometheus-query", lag, "--prometheus-query", replicas).
		Want(1, "Stall (strong match). There were no workers from 2026-09-07 03:14 to 2026-09-09 21:16", "peaked at 198").Without("WARNING")
	audit("--subscription", cloud.Subscription).Want(1, "climbed with the clock from 2026-09-07 03:14 to 2026-09-09 21:1").Without("WARNING")
	audit("--prometheus-query", "backlog=kafka_lag").Want(1, "200 copies", "no readings for backlog", "with the query kafka_lag")
	audit("--prometheus-query", "backlog=sum(", "--prometheus-query", replicas).Want(3, "rejected the query for backlog",
		"parse error", "Stall (weak match)")
	audit("--prometheus", address+"/wrong", "--prometheus-query", lag).Want(3, "200 copies", "404; check the URL")

	_, reply := get(fmt.Sprintf("%s/api/v1/query_range?query=kafka_consumergroup_lag&step=60&start=%d&end=%d", address,
		cloud.StallStart.Unix(), cloud.Drained.Unix()))
	if points := read(t, "backlog="+clitest.Write(t, "reply", reply)).History["backlog"]; len(points) != 4112 || *points[3960].Value != 198 {
		t.Errorf("the saved reply gives %d points, with %v at the peak", len(points), *points[3960].Value)
	}
}
