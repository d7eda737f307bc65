//go:build heavy

package clickhouse_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/clickhouse"
	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func runAll(t *testing.T, tests map[string]func(*testing.T, *chtest.Server)) {
	server := start(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func TestHeavyAudits(t *testing.T) {
	runAll(t, map[string]func(*testing.T, *chtest.Server){
		"profiles": testProfiles, "merging": testMerging, "distributed": testDistributed, "tls": testTLS, "cancel": testCancel,
		"changed": testChangedSince, "missing": testMissing, "scan": testScan, "prevent": testPrevent, "times": testTimes,
		"memory": testMemory, "hot key": testHotKey, "year 0": testYearZero, "pruning": testPruning,
		"where": testWhere, "null holder": testNullHolder,
	})
}

func testProfiles(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "screened")
	r.do("INSERT INTO @events VALUES ('h', '2026-09-01 01:00:00', 'hidden', 1), ('h', '2026-09-01 01:00:00', 'hidden', 1)")
	for _, user := range []string{chtest.Reader, chtest.Odd} {
		for _, r.url = range []string{server.URL(user, r.database), server.HTTPURL(user, r.database)} {
			r.run("audit", "--measure", "amount", "--by", "page").Want(1, "11 copies in 72 rows")
		}
	}
	r.url = server.URL(chtest.OddReader, r.database)
	r.run("audit").Want(2, "read_overflow_mode", "readonly = 2")
	r.url = server.URL(chtest.Screened, r.database)
	r.run("audit").Want(1, "10 copies in 70 rows", "row policy").Without("dedupe plan")
	r.run("dedupe plan").Want(4, "row policy")
	r.do("CREATE VIEW @first AS SELECT * FROM @events WHERE event_id = 'e1'")
	r.run("audit duplicates", "--table", "first", "--fail-on", "warning").Want(1, "A row policy applies to this user")
}

func testMerging(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "merging",
		"CREATE TABLE @events (event_id String, event_timestamp DateTime, landed UInt8) ENGINE = ReplacingMergeTree "+
			"PARTITION BY landed ORDER BY event_id", "SYSTEM STOP MERGES @events",
		"INSERT INTO @events VALUES ('a', '2026-09-01 10:00:00', 1), ('b', '2026-09-01 10:00:00', 1), ('c', '2026-09-01 10:00:00', 1)",
		"INSERT INTO @events VALUES ('a', '2026-09-01 10:00:00', 1), ('b', '2026-09-01 10:00:00', 1), ('c', '2026-09-01 10:00:00', 2)")
	r.run("audit", "--delivery-columns", "landed").
		Want(1, "1 copy in 4 rows", "FINAL hides 2 rows", "cannot be repaired").Without("dedupe plan")
	r.run("dedupe plan", "--delivery-columns", "landed").Want(4, "ReplacingMergeTree", "prevent --as view")
	r.url = server.URL(chtest.Reader, r.database)
	r.run("audit duplicates", "--delivery-columns", "landed", "--fail-on", "warning").Want(1, "FINAL may have hidden copies")

	r = newRig(t, server, "summing", "CREATE TABLE @events"+eventColumns+"ENGINE = SummingMergeTree ORDER BY event_id",
		"INSERT INTO @events"+someEvents+"(5)", "INSERT INTO @events"+someEvents+"(5)")
	r.run("audit", "--fail-on", "warning").Want(1, "the sums could not be checked")

	r = newRig(t, server, "collapsing", "CREATE TABLE @events (event_id String, n UInt8, sign Int8) ENGINE = CollapsingMergeTree(sign) "+
		"ORDER BY event_id", "SYSTEM STOP MERGES @events", "INSERT INTO @events VALUES ('a', 1, 1)",
		"INSERT INTO @events VALUES ('a', 1, -1), ('a', 2, 1)")
	r.run("audit duplicates").Want(0, "FINAL hides 2 rows")
}

func testDistributed(t *testing.T, server *chtest.Server) {
	for i, kind := range []string{"MergeTree", "ReplacingMergeTree"} {
		local := fmt.Sprint("local", i)
		for _, shard := range []string{"shard_1", "shard_2"} {
			server.Do("CREATE DATABASE IF NOT EXISTS "+shard, "CREATE TABLE "+shard+"."+local+eventColumns+"ENGINE = "+kind+" ORDER BY event_id",
				"SYSTEM STOP MERGES "+shard+"."+local)
		}
		server.Do("INSERT INTO shard_1."+local+someEvents+"(40)", "INSERT INTO shard_1."+local+someEvents+"(3)",
			"INSERT INTO shard_2."+local+someEvents+"(30, 30)")
		r := newRig(t, server, fmt.Sprint("spread", i), "CREATE TABLE @events"+eventColumns+"ENGINE = Distributed(pair, '', "+local+", rand())")
		for _, r.url = range []string{r.url, server.URL(chtest.Reader, r.database)} {
			r.run("audit").Want(1, []string{"13 copies in 73 rows", "10 copies in 70 rows"}[i], "Distributed").Without("dedupe plan")
		}
		r.run("dedupe plan").Want(4, "Distributed")
	}

	r := newRig(t, server, "lopsided", "CREATE TABLE shard_1.alone"+plainTable, "INSERT INTO shard_1.alone"+someEvents+"(40)",
		"CREATE TABLE @events"+eventColumns+"ENGINE = Distributed(pair, '', alone) SETTINGS skip_unavailable_shards = 1",
		"CREATE VIEW @shown AS SELECT * FROM @events")
	r.want("SELECT count() FROM @events", "40")
	for _, table := range []string{"events", "shown"} {
		r.run("audit duplicates", "--table", table).Want(3, "enough connections")
	}
}

// behindTLS relays a port, as the test server has no secure one.
func behindTLS(t *testing.T, port int) (address, caFile string) {
	certified := httptest.NewTLSServer(nil)
	t.Cleanup(certified.Close)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
				go relay(client, server)
				go relay(server, client)
			}
		}
	}()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})
	return listener.Addr().String(), clitest.Write(t, "ca.pem", string(certificate))
}

func testTLS(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "secure")
	for protocol, port := range map[string]int{"native": server.NativePort, "http": server.HTTPPort} {
		address, caFile := behindTLS(t, port)
		r.url = "clickhouse://owner@" + address + "/secure?secure=true&protocol=" + protocol
		r.run("audit").Want(3, "certificate")
		r.url += "&ca_file=" + caFile
		r.run("audit").Want(1, "10 copies")
	}
}

func testCancel(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "slow")
	const running = "SELECT count() FROM system.processes WHERE query LIKE '%AS endless%' AND query NOT LIKE '%processes%'"
	for _, url := range []string{r.url, server.HTTPURL(chtest.Reader, r.database)} {
		reader, err := (&clickhouse.Engine{}).Open(t.Context(), audit.Origin{Source: url, Table: "events"}, audit.Rule{})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := reader.Query(ctx, "SELECT sum(sleepEachRow(0.00001)) AS endless FROM system.numbers")
			ended <- err
		}()
		r.await(running, "1")
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got error %v", err)
		}
		r.await(running, "0")
		reader.Close()
	}
}

func (r rig) await(sql, want string) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); r.do(sql) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("%s never gave %s", sql, want)
		}
	}
}

func testChangedSince(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "changed")
	r.do("OPTIMIZE TABLE @events FINAL", "CREATE TABLE @other AS @events", "INSERT INTO @other"+someEvents+"(100, 2)",
		"INSERT INTO @other"+someEvents+"(100, 2)", "INSERT INTO @events"+someEvents+"(130, 3)", "INSERT INTO @events"+someEvents+"(130, 3)",
		"ALTER TABLE @events DETACH PARTITION '2026-09-06'")
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	since := time.Now().UTC().Format(time.RFC3339)
	r.do("INSERT INTO @events"+someEvents+"(50, 2)", "OPTIMIZE TABLE @events PARTITION '2026-09-03' FINAL")
	clitest.Run(t, "audit", r.url, "--table", "events", "--changed-since", since).Want(1, "2 copies in the 14 rows")
	r.do("ALTER TABLE @events ATTACH PARTITION '2026-09-05' FROM @other", "ALTER TABLE @events ATTACH PARTITION '2026-09-06'",
		"UPDATE @events SET page = '/changed' WHERE event_id = 'e2'")
	clitest.Run(t, "audit", "duplicates", r.url, "--table", "events", "--changed-since", since).Want(1, "11 copies in the 52 rows")
}

func testMissing(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "lacking",
		"CREATE TABLE @events (event_id UUID, event_timestamp DateTime64(6), n UInt64) ENGINE = MergeTree ORDER BY n",
		"INSERT INTO @events SELECT format('00000000-0000-0000-0000-0000000000{}', number), '2026-09-01 20:00:00', number "+
			"FROM numbers(10, 20) WHERE number NOT IN (15, 16)")
	file := "event_id,event_timestamp\n"
	for n := 10; n < 30; n++ {
		file += fmt.Sprintf("00000000-0000-0000-0000-0000000000%d,2026-09-01T08:00:00Z\n", n)
	}
	r.run("audit missing", "--against", clitest.Write(t, "all.csv", file)).Want(1, "2 keys")
	r.run("audit missing", "--sequence-column", "n").Want(0, "2 numbers")
	r.run("audit missing", "--sequence-column", "n", "--missing-file", t.TempDir()+"/holes.csv").Want(0)
}

func testScan(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "scanned")
	r.do("CREATE VIEW @shown AS SELECT * FROM @events", "CREATE TABLE @clean"+plainTable, "INSERT INTO @clean"+someEvents+"(60)",
		"CREATE TABLE @offsets (event_id String, event_timestamp DateTime, _topic String, _partition UInt8, _offset UInt64, _batch_id String, "+
			"loaded_at DateTime) ENGINE = MergeTree ORDER BY event_id",
		"INSERT INTO @offsets SELECT toString(number % 50), toDateTime('2026-09-01') + number % 50, 't', 0, number % 50, "+
			"toString(intDiv(number, 10)), toDateTime('2026-09-02') + number FROM numbers(70)")
	clitest.Run(t, "scan", r.url, "--now", "2026-09-04").Want(1, "events", "clean", "offsets").Without("could not")
	ledger := t.TempDir() + "/ledger.json"
	for range 2 {
		r.run("audit", "--ledger", ledger).Want(1, "10 copies")
	}
	r.run("audit", "--table", "shown").Want(1, "10 copies", "it is a view")
	r.run("audit", "--table", "offsets", "--delivery-columns", "_*", "--arrival-column", "loaded_at").Want(1, "20 copies", "offsets 0")
}

func testPrevent(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "prevented", "CREATE TABLE @events (event_id String, event_timestamp DateTime('UTC'), page String, amount UInt32, "+
		"size UInt64 MATERIALIZED length(page), twice UInt64 ALIAS amount * 2) ENGINE = MergeTree ORDER BY event_id",
		"INSERT INTO @events"+someEvents+"(60)", "INSERT INTO @events"+someEvents+"(10)")
	r.run("prevent").Want(0, "--as view", "--as merge")
	r.runScript(r.run("prevent", "--as", "view", "--name", "once").Want(0).Stdout, true)
	r.want("SELECT count(), sum(size) FROM @once", "60\t60")
	r.want("SELECT count() FROM ("+r.run("prevent", "--as", "dbt").Want(0).Stdout+")", "10")
	load := r.run("prevent", "--as", "merge").Want(0).Stdout
	r.runScript(load, true)
	r.do("INSERT INTO @events_staging"+someEvents+"(55, 10)", "INSERT INTO @events_staging"+someEvents+"(55, 10)",
		"INSERT INTO @events_staging VALUES ('e1', '2026-09-01 01:00:00', '/conflict', 1)")
	for range 2 {
		r.runScript(load, true)
		r.want("SELECT count() FROM @events", "76")
	}
	r.do("ALTER TABLE @events_staging MODIFY COLUMN page Nullable(String)")
	r.run("prevent", "--as", "merge").Want(2, "give both the same type")
}

// runScript runs statements in one session, as a client does. It returns how many failed, unless all must succeed.
func (r rig) runScript(script string, mustSucceed bool) (failures int) {
	r.t.Helper()
	session := fmt.Sprint(time.Now().UnixNano())
	for sql := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(script), ";"), ";\n") {
		if _, err := r.TryIn(session, sql); err != nil && mustSucceed {
			r.t.Fatal(err)
		} else if err != nil {
			failures++
		}
	}
	return failures
}

func testTimes(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "times", `CREATE TABLE @events ENGINE = MergeTree ORDER BY event_id AS SELECT 'a' AS event_id,
		toDateTime('2026-09-01 23:30:00', 'UTC') AS second, toDateTime64(second, 9) AS nano, toDate('2026-09-02') AS day, toDate32(day) AS day32,
		toUInt64(second) * 1000 AS millis, '2026-09-01T18:30:00.123456789-05:00' AS zoned, '2026-09-02 01:30' AS local,
		'02/09/2026 1:30 AM' AS european, 20260902 AS compact`)
	for _, column := range []string{"second", "nano", "day", "day32", "millis", "zoned", "local", "european", "compact"} {
		flags := []string{"--time-column", column, "--tz", "Europe/Paris", "--from", "2026-09-02", "--to", "2026-09-02", "--format", "json"}
		if column == "european" {
			flags = append(flags, "--time-format", "day-first")
		}
		if got := r.run("audit duplicates", flags...).Want(0).Table().Totals.Rows; got != 1 {
			t.Errorf("%s: the day has %d rows", column, got)
		}
	}
}

// testMemory has more keys than a table of their hashes could hold under the limit.
func testMemory(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "large", "CREATE TABLE @events"+plainTable,
		"INSERT INTO @events SELECT toString(number % 3000000), "+
			"toDateTime('2026-09-01', 'UTC') + number % 3000000 / 20, '/', 1 FROM numbers(3010000)")
	r.url = server.URL(chtest.Thrifty, r.database)
	r.run("audit duplicates").Want(1, "10,000 copies")
}

// testHotKey has a key with more rows than one pile of hashes takes, the last of them on other days.
func testHotKey(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "hot", "CREATE TABLE @events"+eventColumns+"ENGINE = MergeTree ORDER BY event_timestamp",
		"INSERT INTO @events SELECT 'hot', toDateTime('2026-09-01', 'UTC') + if(number < 1000010, 0, 5 * 86400), '/', 1 FROM numbers(1000013)")
	r.url = server.URL(chtest.Quick, r.database)
	r.run("audit duplicates").Want(1, "1,000,011 copies")
}

func testYearZero(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "ancient", "CREATE TABLE @events (event_id String, event_timestamp Nullable(Date32)) ORDER BY event_id",
		"INSERT INTO @events SELECT 'a', '0000-03-01' FROM numbers(3)", "INSERT INTO @events VALUES ('b', NULL), ('c', '2026-09-01')")
	if totals := r.run("audit duplicates", "--format", "json").Want(1).Table().Totals; totals.Copies != 2 || totals.UndatedRows != 1 {
		t.Errorf("got %+v", totals)
	}
}

// testWhere has columns with the names of our own aliases, which the server would prefer.
func testWhere(t *testing.T, server *chtest.Server) {
	const columns = " (event_id String, event_timestamp DateTime, has_key UInt8, key_hash UInt8, event_day UInt8, weight UInt8, n UInt8) "
	for i, engine := range []string{"MergeTree ORDER BY tuple()", "ReplacingMergeTree PARTITION BY n ORDER BY event_id"} {
		r := newRig(t, server, fmt.Sprint("aliased", i), "CREATE TABLE @events"+columns+"ENGINE = "+engine,
			"INSERT INTO @events SELECT 'a', '2026-09-01 01:00:00', 7, 7, 7, if(number < 3, 7, 8), number FROM numbers(5)")
		r.run("audit duplicates", "--key", "event_id", "--delivery-columns", "n", "--changed-since", "2020-01-01T00:00:00Z",
			"--where", "has_key = 7 AND key_hash = 7 AND event_day = 7 AND t.weight = weight AND weight = 7 -- a remark").Want(1, "2 copies")
	}
}

func testNullHolder(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "holder", "CREATE TABLE @events (org String, p Nullable(Tuple(id String)), event_timestamp DateTime) "+
		"ENGINE = MergeTree ORDER BY org SETTINGS index_granularity = 8192 SETTINGS allow_experimental_nullable_tuple_type = 1",
		"INSERT INTO @events SELECT 'a', NULL, '2026-09-01 01:00:00' FROM numbers(3)")
	r.run("audit duplicates", "--key", "org,p.id").Want(1, "2 copies")
}

// testPruning has a view that fails if a row outside the range is so much as read.
func testPruning(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "pruned", "CREATE TABLE @stored"+plainTable, "INSERT INTO @stored"+someEvents+"(200)",
		"INSERT INTO @stored"+someEvents+"(30, 2)", "CREATE VIEW @events AS SELECT * FROM @stored SETTINGS max_partitions_to_read = 3")
	r.run("audit duplicates").Want(3, "partitions")
	r.run("audit duplicates", "--from", "2026-09-02", "--to", "2026-09-02").Want(1, "2 copies")
}
