//go:build linux

package postgres_test

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

var comparedRows = flag.Int("rows", 10_000_000, "how many rows each side of BenchmarkMissing has")

const comparedTable = `CREATE TABLE events AS SELECT i::bigint AS event_id,
	timestamptz '2026-06-12Z' + i * (interval '120 days' / %d) AS event_timestamp, 'https://example.com/p/' || i %% 5000 AS page_url
	FROM generate_series(1, %[1]d) AS i`

// BenchmarkMissing runs the real program and reladiff in turn on two databases, of a server with the default settings but no autovacuum.
// Both compare only the key, which is the primary one, as reladiff asks for an index.
// reladiff is told that keys are unique and need no sorting, so it neither allows for copies nor counts rows by day, as we do.
func BenchmarkMissing(b *testing.B) {
	folder := os.Getenv("UNREPLAY_RELADIFF")
	if folder == "" {
		b.Skip("run .ci/reladiff FOLDER, and set UNREPLAY_RELADIFF to that folder")
	}
	program := filepath.Join(b.TempDir(), "unreplay")
	if output, err := exec.Command("go", "build", "-o", program, "../../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	b.Setenv("PGSSLMODE", "disable")
	server := pgtest.Start(b, "autovacuum=off")
	create := []string{fmt.Sprintf(comparedTable, *comparedRows), "ALTER TABLE events ADD PRIMARY KEY (event_id)", "VACUUM ANALYZE events"}
	ours, theirs := server.NewDatabase(b, create...), server.NewDatabase(b, create...)
	wire := startCounter(b, server.Port)
	for _, trial := range []struct {
		name    string
		lacking int
	}{{"equal", 0}, {"a thousandth missing", *comparedRows / 1000}} {
		b.Run(trial.name, func(b *testing.B) {
			ours.Do(fmt.Sprintf("DELETE FROM events WHERE event_id %% 1000 = 500 AND %d > 0", trial.lacking), "VACUUM ANALYZE events", "CHECKPOINT")
			sums := map[string]float64{}
			run := func(name string, args ...string) []byte {
				before := serverSeconds(b, server)
				command, start := exec.Command(args[0], args[1:]...), time.Now()
				output, err := command.Output()
				if err != nil {
					b.Fatalf("%s: %v: %s", name, err, output)
				}
				sums[name+"-s"] += time.Since(start).Seconds()
				own := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
				sums[name+"-cpu-s"] += own.Seconds() + serverSeconds(b, server) - before
				sums[name+"-rows-moved"] += float64(wire.rows.Swap(0))
				sums[name+"-MiB-moved"] += float64(wire.bytes.Swap(0)) / (1 << 20)
				return output
			}
			for b.Loop() {
				var result audit.Result
				output := run("ours", program, "audit", "missing", wire.url(ours), "--table", "events", "--against", wire.url(theirs),
					"--missing-file", filepath.Join(b.TempDir(), "missing.csv"), "--now", "2026-10-15", "--format", "json", "--fail-on", "never")
				if err := json.Unmarshal(output, &result); err != nil || result.Tables[0].Missing.Rows != int64(trial.lacking) {
					b.Fatalf("%v: %.2000s", err, output)
				}
				output = run("reladiff", filepath.Join(folder, "bin", "reladiff"), wire.url(ours), "events", wire.url(theirs), "events",
					"--key-columns", "event_id", "--threads", "2", "--assume-unique-key", "--skip-sort-results")
				if got := strings.Count(string(output), "\n"); got != trial.lacking {
					b.Fatalf("reladiff listed %d keys: %.2000s", got, output)
				}
			}
			for name, sum := range sums {
				b.ReportMetric(sum/float64(b.N), name)
			}
			b.ReportMetric(sums["ours-s"]/sums["reladiff-s"], "ours/reladiff")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// serverSeconds is the processor time of the server's sessions and workers that have ended.
func serverSeconds(b *testing.B, server *pgtest.Server) (seconds float64) {
	time.Sleep(time.Second) // A session ends a moment after its client.
	lock, err := os.ReadFile(filepath.Join(server.Folder, "data", "postmaster.pid"))
	if err != nil {
		b.Fatal(err)
	}
	status, err := os.ReadFile("/proc/" + strings.Fields(string(lock))[0] + "/stat")
	if err != nil {
		b.Fatal(err)
	}
	// These are its children's time as a user and in the kernel, in hundredths of a second.
	for _, field := range strings.Fields(string(status))[15:17] {
		ticks, _ := strconv.ParseFloat(field, 64)
		seconds += ticks / 100
	}
	return seconds
}

// counter passes connections on to a server, and counts what that sends.
type counter struct {
	net.Listener
	rows, bytes atomic.Int64
}

func startCounter(b *testing.B, port int) *counter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = listener.Close() })
	c := &counter{Listener: listener}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go c.pass(client, port)
		}
	}()
	return c
}

func (c *counter) url(db pgtest.Database) string {
	return fmt.Sprintf("postgresql://%s:%s@%s/%s", pgtest.User, pgtest.Password, c.Addr(), db.Name)
}

// pass ends at any error, which the client then reports. Each message is a letter and its own length, and D is a row.
func (c *counter) pass(client net.Conn, port int) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	messages := bufio.NewReaderSize(io.TeeReader(server, client), 1<<16)
	for head, err := messages.Peek(5); err == nil; head, err = messages.Peek(5) {
		if head[0] == 'D' {
			c.rows.Add(1)
		}
		size, _ := messages.Discard(1 + int(binary.BigEndian.Uint32(head[1:])))
		c.bytes.Add(int64(size))
	}
}
