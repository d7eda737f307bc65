//go:build unix

package prevent_test

import (
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
)

const partitioned = `CREATE TABLE events (event_id text, event_timestamp timestamptz, page text) PARTITION BY RANGE (event_timestamp);
	CREATE TABLE a_partition_whose_name_leaves_no_room_for_that_of_its_index_1 PARTITION OF events
	  FOR VALUES FROM ('2026-09-07Z') TO ('2026-09-08Z');
	CREATE TABLE a_partition_whose_name_leaves_no_room_for_that_of_its_index_2 PARTITION OF events DEFAULT PARTITION BY HASH (page);
	CREATE SCHEMA other;
	CREATE TABLE other.rest PARTITION OF a_partition_whose_name_leaves_no_room_for_that_of_its_index_2
	  FOR VALUES WITH (MODULUS 1, REMAINDER 0)`

func TestPostgreSQL(t *testing.T) {
	server := startPostgres(t)
	for name, test := range (cases{
		"an index on partitions": func(s *store) {
			s.run(partitioned)
			rows := "('a', " + day + ", '/'), ('b', NULL, NULL), ('c', '2026-10-01Z', '/')"
			s.insert("events", simple, rows)
			s.unreplay("prevent", "--as", "index", "--delivery-columns", "page").Want(2, "partitioned by page")
			index := s.print("index")
			if strings.Count(index, "CREATE UNIQUE INDEX") != strings.Count(index, "INDEX CONCURRENTLY \"")+strings.Count(index, "ON ONLY") {
				s.Errorf("writers would wait for an index in:\n%s", index)
			}
			s.run(index)
			const valid = "SELECT bool_and(indisvalid), COUNT(*) FROM pg_index WHERE indrelid IN (SELECT relid FROM pg_partition_tree('events'))"
			if got := s.query(valid); got != "t 4" {
				s.Errorf("valid indexes: %s", got)
			}
			s.run("CREATE TABLE later PARTITION OF events FOR VALUES FROM ('2027-01-01Z') TO ('2028-01-01Z')")
			rows += ", ('d', '2027-06-01Z', '/'), ('', NULL, NULL)"
			s.run(s.insertion("events", simple, rows+", "+rows) + " ON CONFLICT DO NOTHING")
			s.wantCount("events", 6)
		},
		"tables that can have no index": func(s *store) {
			s.run(`CREATE TABLE events (event_id text, at date, doc json) PARTITION BY LIST (extract(year FROM at));
				CREATE TABLE parent (event_id text); CREATE TABLE child () INHERITS (parent); CREATE VIEW seen AS TABLE child;
				CREATE TABLE floats (event_id float8)`)
			for table, reason := range map[string]string{"events": "an expression", "parent": "inherit", "seen": "a view", "floats": "exactly"} {
				s.unreplay("prevent", "--as", "index", "--table", table).Want(2, reason)
			}
		},
		"an index on other types": func(s *store) {
			s.run(`CREATE TYPE kind AS ENUM ('x'); CREATE TYPE pair AS (n int); CREATE TABLE events (k kind, n numeric, p pair, doc jsonb);
				INSERT INTO events VALUES ('x', 1.0, ROW(1), '{"id": 1}')`)
			s.run(s.print("index", "--key", "k,n,p.n,doc.id"))
			s.run(`INSERT INTO events SELECT k, v, p, doc FROM events, unnest('{1.0, 1.00}'::numeric[]) AS v ON CONFLICT DO NOTHING`)
			s.wantCount("events", 2)
		},
		"an index on a path into text": func(s *store) {
			in := incidents["a path"]
			in.batch = strings.Replace(in.batch, `"a","try":?,"n"`, `"A","try":?,"n"`, 1)
			in.indexStopsTheReplay(s)
		},
		"types with no equality, or a loose one": func(s *store) {
			s.run(`CREATE TABLE events (event_id uuid, doc json, area box, n numeric, pause interval); CREATE TABLE batch (LIKE events);
				INSERT INTO batch SELECT md5('a')::uuid, doc::json, area::box, n, pause::interval
				FROM unnest('{"[1]", "[ 1]"}'::text[]) AS doc, unnest('{"0,0,1,2", "0,0,2,1"}'::text[]) AS area,
				  unnest('{1.0, 1.00}'::numeric[]) AS n, unnest('{"1 mon", "30 days"}'::text[]) AS pause, generate_series(1, 2)`)
			load := s.print("merge", "--staging-table", "batch")
			s.run(load + load + s.print("view"))
			s.wantCount("events", 16)
			s.run("INSERT INTO events TABLE batch")
			s.wantCount("events_deduped", 16)
		},
		"a session that rounds floats": func(s *store) {
			const rounding, rows = "SET extra_float_digits = 0;\n", " VALUES ('a', 0.1::float8 + 0.2), ('a', 0.3)"
			s.run("CREATE TABLE events (event_id text, x float8); CREATE TABLE batch (LIKE events); INSERT INTO batch" + rows)
			s.run(rounding + s.print("merge", "--staging-table", "batch") + s.print("view"))
			s.wantCount("events_deduped", 2)
			if err := s.try(rounding + "TABLE events_deduped"); err == nil || !strings.Contains(err.Error(), "set extra_float_digits") {
				s.Errorf("the view gave %v", err)
			}
		},
		"columns that the table fills in": func(s *store) {
			s.run(`CREATE TABLE events (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, loaded timestamptz NOT NULL DEFAULT now(),
				  doc jsonb, event_id text GENERATED ALWAYS AS (doc ->> 'id') STORED, n text GENERATED ALWAYS AS (doc ->> 'n') STORED);
				CREATE TABLE batch (doc jsonb, event_id text GENERATED ALWAYS AS (doc ->> 'id') STORED); CREATE TABLE plain (LIKE batch);
				INSERT INTO batch VALUES ('{"id": "a", "n": 1}'), ('{"id": "a", "n": 1}'), ('{"id": "a", "n": 2}')`)
			rule := []string{"--delivery-columns", "id", "--arrival-column", "loaded", "--staging-table"}
			s.unreplay("prevent", append(rule, "plain", "--as", "merge")...).Want(2, "generate it in the same way")
			load := s.print("merge", append(rule, "batch")...)
			s.run(load + load)
			s.wantCount("events", 2)
		},
		"loads at once": func(s *store) {
			s.run("CREATE TABLE events (event_id text); CREATE TABLE batch AS SELECT 'a' AS event_id")
			// Each holds its row uncommitted for long enough that the other would miss it.
			load := strings.Replace(s.print("merge", "--staging-table", "batch"), "COMMIT;", "SELECT pg_sleep(0.3); COMMIT;", 1)
			other := make(chan error)
			go func() { other <- s.try(load) }()
			s.run(load)
			s.must(<-other, load)
			s.wantCount("events", 1)
		},
		"plans": func(s *store) {
			s.run(partitioned + `; INSERT INTO events SELECT n, ` + day + `, '/' FROM generate_series(1, 20000) AS n;
				CREATE TABLE batch AS TABLE events LIMIT 1; ANALYZE;`)
			s.run(s.print("view") + s.print("index"))
			if plan := s.query("EXPLAIN SELECT * FROM events_deduped WHERE event_timestamp = " + day); strings.Contains(plan, "rest") {
				s.Errorf("the view read another day's partition: %s", plan)
			}
			load := s.print("merge", "--staging-table", "batch")
			insert := load[strings.Index(load, "INSERT INTO"):strings.Index(load, "COMMIT;")]
			if plan := s.query("EXPLAIN " + insert); !strings.Contains(plan, "Index Cond: (event_id =") {
				s.Errorf("the load did not use the index: %s", plan)
			}
		},
	}) {
		t.Run(name, func(t *testing.T) { test(onPostgres(t, server)) })
	}
}

func TestDuckDBIndexesOnOtherTypes(t *testing.T) {
	s := onDuckDB(t)
	s.run(`CREATE TABLE events (n BIGINT, msg STRUCT(id INT), kind ENUM('x'), body JSON, twice BIGINT AS (2 * n));
		INSERT INTO events VALUES (1, {id: 1}, 'x', '{"id": 1}')`)
	for key, reason := range map[string]string{"body.id": "inside JSON", "twice": "generated", "msg": "exactly"} {
		s.unreplay("prevent", "--as", "index", "--key", key).Want(2, reason)
	}
	for _, key := range []string{"n", "msg.id", "kind,body"} {
		s.run(s.print("index", "--key", key, "--name", "once", "--confidence", "high"))
		if s.try("INSERT INTO events SELECT n, msg, kind, body FROM events LIMIT 1") == nil {
			t.Errorf("%s: a copy went in", key)
		}
		s.run("INSERT INTO events (n) VALUES (NULL), (NULL); DELETE FROM events WHERE n IS NULL; DROP INDEX once")
	}
}

func TestEveryBigQueryType(t *testing.T) {
	s, server := onBigQuery(t)
	for _, table := range []string{"events", "batch"} {
		server.Everything("p", "d", table, bqtest.Layouts()["by ingestion day"])
	}
	load := s.print("merge", "--staging-table", "batch")
	s.run(s.print("view"))
	s.wantCount("events_deduped", 22)
	s.query(`DELETE FROM "p.d.events" WHERE event_id <> 'doc'`)
	s.run(load)
	s.run(load)
	s.wantCount("events", 22)
}

func TestABigQueryMergeReadsOnlyTheBatchesPartitions(t *testing.T) {
	s, server := onBigQuery(t)
	s.create("events", string(simple))
	server.Run("CREATE TABLE `p`.`loading`.`batch` (event_id STRING, event_timestamp TIMESTAMP, page STRING)")
	s.insert("events", simple, "('a', "+day+", '/'), ('b', '2026-09-01 10:00:00+00', '/')")
	s.query(`INSERT INTO "p.loading.batch" (` + simple.names() + ") VALUES ('a', " + day + ", '/'), ('c', " + day + ", '/')")
	s.unreplay("prevent", "--as", "index").Want(2, "enforces no unique index")
	var read []string
	for _, scan := range server.Scans(s.print("merge", "--staging-table", "loading.batch")) {
		if scan.Table == "p.d.events" {
			read = append(read, scan.Partitions...)
		}
	}
	if got := strings.Join(read, " "); got != "20260907" {
		t.Errorf("the merge read the partitions %q", got)
	}
	s.wantCount("events", 3)
}
