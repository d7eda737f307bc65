// Package chtest runs a real ClickHouse on loopback for tests.
package chtest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// Password is that of every user.
const Password = "s3cret/pa@ss"

// The users. Owner may do anything, and Reader may change neither a table nor a setting. Odd has a profile under which
// results are wrong or cut short, and OddReader cannot leave it. Thrifty has little memory, and Screened has a row policy on
// screened.events. Repairer has only the privileges that the manual lists, to repair granted.events into the database kept.
// Quick spares the server what only pays on large tables, such as threads and compiling.
const (
	Owner     = "owner"
	Reader    = "reader"
	Odd       = "odd"
	OddReader = "odd_reader"
	Thrifty   = "thrifty"
	Screened  = "screened"
	Repairer  = "repairer"
	Quick     = "quick"
)

// launch loads the library without its package, which would start an engine before any configuration is read.
// Only the entry point that reads config.xml from the current folder can listen, and it does for as long as its queries run.
const launch = `import os, sys, sysconfig, threading
home, package = os.getcwd(), sysconfig.get_path("platlib") + "/chdb"
os.chdir(package); sys.path.insert(0, package)
import _chdb
os.chdir(home)
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
print(_chdb.query("SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; "
    "SELECT sum(sleepEachRow(1)) FROM system.numbers SETTINGS max_block_size = 1", "CSV", path=home + "/data"))`

// config has a cluster, pair, whose two shards are the databases shard_1 and shard_2 of this server, reached over its own port.
const config = `<clickhouse>
<listen_host>127.0.0.1</listen_host><tcp_port>%[1]d</tcp_port><http_port>%[2]d</http_port>
<send_crash_reports><enabled>false</enabled><send_logical_errors>false</send_logical_errors></send_crash_reports>
<placement><use_imds>false</use_imds></placement>
<timezone>Pacific/Auckland</timezone>
<users_config>%[3]s</users_config>
<remote_servers><pair>
  <shard><replica><host>127.0.0.1</host><port>%[1]d</port><default_database>shard_1</default_database></replica></shard>
  <shard><replica><host>127.0.0.1</host><port>%[1]d</port><default_database>shard_2</default_database></replica></shard>
</pair></remote_servers>
<quotas><default/></quotas>
<profiles>
  <default/>
  <reader><readonly>1</readonly></reader>
  <odd>
    <join_use_nulls>1</join_use_nulls><prefer_column_name_to_alias>1</prefer_column_name_to_alias><final>1</final>
    <session_timezone>Asia/Kathmandu</session_timezone><limit>1</limit>
    <aggregate_functions_null_for_empty>1</aggregate_functions_null_for_empty><transform_null_in>1</transform_null_in>
    <count_distinct_implementation>uniq</count_distinct_implementation><skip_unavailable_shards>1</skip_unavailable_shards>
    <max_rows_to_group_by>5000</max_rows_to_group_by><group_by_overflow_mode>any</group_by_overflow_mode>
  </odd>
  <odd_reader><readonly>1</readonly><max_rows_to_read>5000</max_rows_to_read><read_overflow_mode>break</read_overflow_mode></odd_reader>
  <quick>
    <compile_expressions>0</compile_expressions><compile_aggregate_expressions>0</compile_aggregate_expressions>
    <compile_sort_description>0</compile_sort_description><max_threads>1</max_threads><fsync_metadata>0</fsync_metadata>
    <log_queries>0</log_queries><log_processors_profiles>0</log_processors_profiles><memory_profiler_step>0</memory_profiler_step>
    <query_profiler_real_time_period_ns>0</query_profiler_real_time_period_ns>
    <query_profiler_cpu_time_period_ns>0</query_profiler_cpu_time_period_ns>
  </quick>
  <thrifty><max_memory_usage>120000000</max_memory_usage></thrifty>
</profiles>
<users>
  <default><password/></default>
  <owner><password>%[4]s</password><access_management>1</access_management></owner>
  <reader><password>%[4]s</password><profile>reader</profile></reader>
  <odd><password>%[4]s</password><profile>odd</profile></odd>
  <odd_reader><password>%[4]s</password><profile>odd_reader</profile></odd_reader>
  <thrifty><password>%[4]s</password><profile>thrifty</profile></thrifty>
  <quick><password>%[4]s</password><profile>quick</profile></quick>
  <repairer><password>%[4]s</password><grants>
    <query>GRANT SELECT, INSERT, ALTER DELETE ON granted.events</query>
    <query>GRANT SELECT, INSERT, CREATE TABLE ON granted.unreplay_log</query>
    <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE, TRUNCATE, ALTER TABLE ON kept.*</query>
    <query>GRANT CREATE TEMPORARY TABLE, CREATE ARBITRARY TEMPORARY TABLE ON *.*</query>
    <query>GRANT TABLE ENGINE ON Memory</query><query>GRANT TABLE ENGINE ON MergeTree</query>
    <query>GRANT SELECT ON system.mutations</query><query>GRANT SELECT ON system.merges</query>
    <query>GRANT SELECT ON system.processes</query>
  </grants></repairer>
  <screened><password>%[4]s</password>
    <databases><screened><events><filter>page != 'hidden'</filter></events></screened></databases></screened>
</users>
</clickhouse>`

// Server is a running ClickHouse. It ends with the test, or with the test's process.
type Server struct {
	NativePort, HTTPPort int
	t                    testing.TB
	python, folder       string
	process              *exec.Cmd
	client               http.Client
}

// Start skips the test if ClickHouse is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	installed := os.Getenv("UNREPLAY_CLICKHOUSE")
	if installed == "" {
		testenv.Skip(t, "this test needs ClickHouse; run .ci/clickhouse FOLDER, and set UNREPLAY_CLICKHOUSE to that folder")
	}
	s := &Server{NativePort: testenv.FreePort(t), HTTPPort: testenv.FreePort(t), t: t, folder: t.TempDir()}
	s.python = filepath.Join(installed, "bin", "python")
	s.client.Transport = &http.Transport{DisableKeepAlives: true}
	path := filepath.Join(s.folder, "config.xml")
	if err := os.WriteFile(path, fmt.Appendf(nil, config, s.NativePort, s.HTTPPort, path, Password), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Crash)
	s.Restart()
	return s
}

// Crash kills the server, and Restart starts it again on the same data.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have ended.
		_ = s.process.Wait()
		s.process = nil
	}
}

// Restart returns once the server answers.
func (s *Server) Restart() {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.folder, "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	process := exec.Command(s.python, "-c", launch)
	process.Dir, process.Stdout, process.Stderr = s.folder, log, log
	process.Env = []string{"HOME=" + s.folder, "AWS_EC2_METADATA_DISABLED=true"}
	if _, err = process.StdinPipe(); err == nil {
		err = process.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.process = process
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err = s.Try("SELECT 1"); err == nil {
			return
		}
		if said, _ := os.ReadFile(log.Name()); time.Now().After(deadline) || strings.Contains(string(said), "Exception") {
			s.t.Fatalf("ClickHouse did not start: %v\n%s", err, said)
		}
	}
}

// URL is a database's address over the native protocol, with no password.
func (s *Server) URL(user, database string) string {
	return fmt.Sprintf("clickhouse://%s@127.0.0.1:%d/%s", user, s.NativePort, database)
}

// HTTPURL is the same over HTTP.
func (s *Server) HTTPURL(user, database string) string {
	return fmt.Sprintf("clickhouse://%s@127.0.0.1:%d/%s?protocol=http", user, s.HTTPPort, database)
}

// Try runs a statement with none of the program's code, and returns its rows as tab-separated text.
func (s *Server) Try(sql string) (string, error) { return s.TryIn("", sql) }

// TryIn is Try in a named session.
func (s *Server) TryIn(session, sql string) (string, error) {
	address := fmt.Sprintf("http://127.0.0.1:%d/?default_format=TSV&async_insert=0&mutations_sync=1&wait_end_of_query=1", s.HTTPPort)
	if session != "" {
		address += "&session_id=" + session
	}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, address, strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	request.SetBasicAuth(Owner, Password)
	response, err := s.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }() // It was only read.
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%.300s: %.1000s", sql, body)
	}
	return strings.TrimSuffix(string(body), "\n"), err
}

// Do runs statements that must succeed, and returns the rows of the last.
func (s *Server) Do(statements ...string) (rows string) {
	s.t.Helper()
	for _, sql := range statements {
		var err error
		if rows, err = s.Try(sql); err != nil {
			s.t.Fatal(err)
		}
	}
	return rows
}

// Repairable is the settings that a table needs to be repaired.
const Repairable = " SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1, allow_nullable_key = 1"
