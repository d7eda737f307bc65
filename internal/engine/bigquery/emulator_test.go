//go:build heavy

package bigquery_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	client "cloud.google.com/go/bigquery"
	"google.golang.org/api/option"

	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// startEmulator runs bqemulator on loopback, in memory and with no telemetry, until the test ends.
// It lacks bytes, ingestion time, integer ranges, collation, the streaming buffer and access policies, and it too runs on DuckDB.
func startEmulator(t *testing.T) (url string) {
	t.Helper()
	folder := os.Getenv("UNREPLAY_EMULATOR")
	if folder == "" {
		testenv.Skip(t, "this test needs bqemulator: run .ci/emulator FOLDER, and set UNREPLAY_EMULATOR to that folder")
	}
	port := fmt.Sprint(testenv.FreePort(t))
	server := exec.CommandContext(t.Context(), filepath.Join(folder, "bin", "bqemulator"), "start", "--ephemeral", "--no-admin",
		"--rest-host", "127.0.0.1", "--rest-port", port, "--grpc-host", "127.0.0.1", "--grpc-port", "0", "--log-level", "critical")
	// Its home has the one extension of DuckDB that it needs, so it downloads none.
	server.Env = []string{"HOME=" + folder, "BQEMU_ENABLE_FORMAT_EXTENSIONS=false",
		"BQEMU_TRACING_ENABLED=false", "BQEMU_METRICS_ENABLED=false", "OTEL_SDK_DISABLED=true"}
	var output bytes.Buffer
	server.Stdout, server.Stderr = &output, &output
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait() // The end of the test kills it.
	}()
	t.Cleanup(func() { <-exited })
	for {
		select {
		case <-exited:
			t.Fatalf("the emulator did not start: %s", output.Bytes()[max(0, output.Len()-2000):])
		case <-time.After(100 * time.Millisecond):
		}
		if connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port); err == nil {
			_ = connection.Close()
			return "http://127.0.0.1:" + port
		}
	}
}

func emulatedWarehouse(t *testing.T) warehouse {
	t.Helper()
	url := fillGaps(t, startEmulator(t))
	c, err := client.NewClient(t.Context(), "my-project", option.WithEndpoint(url+"/bigquery/v2/"), option.WithoutAuthentication())
	if err == nil {
		err = c.Dataset("scratch").Create(t.Context(), &client.DatasetMetadata{Location: "US"})
	}
	if err != nil {
		t.Fatal(err)
	}
	return warehouse{c, &bigquery.Engine{Access: google.Access{Endpoint: url}, MaxBytesBilled: 1 << 50}, "scratch"}
}

func TestHeavyEmulator(t *testing.T) {
	t.Parallel()
	w := emulatedWarehouse(t)
	s := store{warehouse: w}
	s.run(t, "CREATE TABLE "+s.reference("probe")+" (org STRING, event_timestamp TIMESTAMP) "+byColumn)
	if table, err := w.client.Dataset(w.dataset).Table("probe").Metadata(t.Context()); err != nil || table.TimePartitioning == nil {
		t.Fatalf("the suite's tables would not be partitioned: error %v", err)
	}
	enginetest.Run(t, w.harness(byColumn, 2))
}
