package bqtest

import (
	"strings"
	"testing"
)

// In each partition of withThreeDays, which has two rows: id is 2 * (2 + 3) bytes, ts and n are 2 * 8, and note is one NULL and 2 + 98.
const (
	idBytes, tsBytes, nBytes, noteBytes = 10, 16, 16, 100
	partitionBytes                      = idBytes + tsBytes + nBytes + noteBytes
)

func withThreeDays(t *testing.T, layout string) *Server {
	s := NewServer(t)
	s.NoMinimum = true
	s.Run("CREATE TABLE `p`.`d`.`e` (id STRING, ts TIMESTAMP, n INT64, note STRING) " + layout)
	s.Direct(`INSERT INTO "p.d.e" (id, ts, n, note)
		SELECT 'k' || day || i, TIMESTAMPTZ '2026-09-01 10:00:00+00' + INTERVAL (day) DAY, day * 10 + i, IF(i = 0, NULL, repeat('x', 98))
		FROM range(3) AS days(day), range(2) AS rows(i)`)
	if strings.Contains(layout, "_PARTITION") {
		s.Direct(`UPDATE "p.d.e" SET _PARTITIONTIME = date_trunc('day', ts)`)
	}
	return s
}

func (s *Server) price(sql string, dryRun bool) *Job {
	s.t.Helper()
	job := &Job{SQL: strings.ReplaceAll(sql, "$E", "`p`.`d`.`e`"), DryRun: dryRun}
	if err := s.execute(s.t.Context(), job); err != nil {
		s.t.Fatalf("%v in: %s", err, sql)
	}
	return job
}

const lastDay = "t.ts >= TIMESTAMP '2026-09-03 00:00:00+00'"

func TestAQueryPaysForItsColumnsInThePartitionsThatAreLeft(t *testing.T) {
	s := withThreeDays(t, "PARTITION BY DATE(ts)")
	const where = "SELECT COUNT(*) FROM $E AS t WHERE "
	for sql, want := range map[string]int64{
		"SELECT COUNT(*) FROM $E":                   0,
		"SELECT id FROM $E LIMIT 1":                 3 * idBytes,
		"SELECT * FROM $E":                          3 * partitionBytes,
		"SELECT TO_JSON_STRING(t) FROM $E AS t":     3 * partitionBytes,
		"SELECT t.note FROM $E AS t WHERE t.n = 21": 3 * (noteBytes + nBytes),

		where + lastDay:                   tsBytes,
		where + lastDay + " AND t.n = 21": tsBytes + nBytes,
		where + "t.ts BETWEEN TIMESTAMP '2026-09-01' AND TIMESTAMP '2026-09-01 01:00:00' AND t.n > 0": tsBytes + nBytes,
		where + "t.ts >= TIMESTAMP '2026-09-02 23:00:00'":                                             2 * tsBytes,
		where + "DATE(t.ts) IN (DATE '2026-09-01', DATE '2026-09-03')":                                2 * tsBytes,
		where + "(t.ts IS NULL OR (" + lastDay + " AND t.n > 0))":                                     tsBytes + nBytes,
		where + lastDay + " OR t.n = 21":                                                              3 * (tsBytes + nBytes),
		where + "UNIX_DATE(DATE(t.ts)) = 20699":                                                       3 * tsBytes,
		where + "t.ts - INTERVAL 1 DAY >= TIMESTAMP '2026-09-02'":                                     3 * tsBytes,
		where + "t.ts >= (SELECT TIMESTAMP '2026-09-03')":                                             3 * tsBytes,
		where + "CASE WHEN t.n > 0 AND " + lastDay + " AND t.n > 1 THEN 1 ELSE 1 END = 1":             3 * (tsBytes + nBytes),

		// Each reference is pruned by itself, and what two of them read is paid for once.
		where + lastDay + " AND t.note IN (SELECT t.id FROM $E AS t)":                    tsBytes + noteBytes + 3*idBytes,
		where + lastDay + " AND t.id IN (SELECT t.id FROM $E AS t)":                      tsBytes + 3*idBytes,
		"SELECT t.id FROM $E AS t UNION ALL SELECT t.note FROM $E AS t WHERE " + lastDay: 3*idBytes + tsBytes + noteBytes,
	} {
		if ran, dry := s.price(sql, false), s.price(sql, true); ran.Billed != want || dry.Processed != want || dry.Billed != 0 {
			t.Errorf("billed %d, and a dry run said %d and billed %d; want %d for %s", ran.Billed, dry.Processed, dry.Billed, want, sql)
		}
	}
}

func TestOtherLayoutsPruneOnlyByTheirOwnColumn(t *testing.T) {
	const byRange = "PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(0, 100, 10))"
	for _, c := range []struct {
		layout, filter string
		want           int64
	}{
		{"PARTITION BY _PARTITIONDATE", "t._PARTITIONTIME >= TIMESTAMP '2026-09-03'", idBytes},
		{"PARTITION BY _PARTITIONDATE", lastDay, 3 * (idBytes + tsBytes)},
		{"PARTITION BY TIMESTAMP_TRUNC(ts, MONTH)", lastDay, 3 * (idBytes + tsBytes)},
		{byRange, "t.n >= 15", 2 * (idBytes + nBytes)},
		{byRange, "t.n + 1 >= 15", 3 * (idBytes + nBytes)},
		{"CLUSTER BY ts", lastDay, 3 * (idBytes + tsBytes)},
	} {
		if job := withThreeDays(t, c.layout).price("SELECT t.id FROM $E AS t WHERE "+c.filter, false); job.Billed != c.want {
			t.Errorf("%s, %s: billed %d, want %d", c.layout, c.filter, job.Billed, c.want)
		}
	}
}

func TestDMLAlsoPaysForThePartitionsThatItChanges(t *testing.T) {
	const merge = "MERGE INTO $E AS t USING (SELECT * FROM $E AS t WHERE " + lastDay + ") AS s ON FALSE "
	const insert = "WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"
	rewrite := merge + "WHEN NOT MATCHED BY SOURCE AND " + lastDay + " THEN DELETE " + insert
	for sql, want := range map[string][2]int64{ // For a dry run, and for the run.
		"INSERT INTO $E (id) SELECT t.id FROM $E AS t": {3 * idBytes, 3 * idBytes},
		"DELETE FROM $E AS t WHERE t.n = 21":           {3 * (nBytes + partitionBytes), 3*nBytes + partitionBytes},
		"UPDATE $E AS t SET n = 0 WHERE " + lastDay:    {tsBytes + nBytes + partitionBytes, tsBytes + nBytes + partitionBytes},
		rewrite: {2 * partitionBytes, 2 * partitionBytes},
	} {
		s := withThreeDays(t, "PARTITION BY DATE(ts)")
		if got := [2]int64{s.price(sql, true).Processed, s.price(sql, false).Billed}; got != want {
			t.Errorf("got %d, want %d for %s", got, want, sql)
		}
	}
}

func TestEachStatementOfAScriptPays(t *testing.T) {
	s := withThreeDays(t, "PARTITION BY DATE(ts)")
	const script = "CREATE TEMP TABLE staged AS SELECT t.id, t.note FROM $E AS t; SELECT * FROM staged; " +
		"ASSERT ((SELECT COUNT(id) FROM staged) = (SELECT COUNT(t.id) FROM $E AS t)) AS 'no'; DROP TABLE staged"
	const staged = 3 * (idBytes + noteBytes)
	for i, want := range []int64{staged, staged, 6 * idBytes, 0} {
		if got := s.price(script, false).Statements[i].Billed; got != want {
			t.Errorf("statement %d was billed %d, want %d", i, got, want)
		}
	}
	const inStructs = "CREATE TEMP TABLE staged AS SELECT IF(t.n = 21, STRUCT(t.id AS a, t.ts AS b), NULL) AS one FROM $E AS t; " +
		"SELECT COUNT(one) FROM staged"
	if got := s.price(inStructs, false).Statements[1].Billed; got != (idBytes+tsBytes)/2 {
		t.Errorf("billed %d for one struct among NULLs", got)
	}
	s.NoMinimum = false
	if got := s.price(script, false).Billed; got != 40<<20 {
		t.Errorf("billed %d, want 10 MiB for each table of each statement", got)
	}
	s.Inflate = 1 << 20
	if got := s.price("SELECT id FROM $E", false).Billed; got != 3*idBytes<<20 {
		t.Errorf("billed %d when inflated", got)
	}
	if got := s.price("SELECT table_name FROM `p`.`d`.INFORMATION_SCHEMA.PARTITIONS", false).Billed; got != 10<<20 {
		t.Errorf("billed %d for the catalog", got)
	}
}

func TestEachTypeHasItsSize(t *testing.T) {
	s := NewServer(t)
	s.NoMinimum = true
	s.Run("CREATE TABLE `p`.`d`.`e` (b BOOL, n NUMERIC, big BIGNUMERIC, raw BYTES, word STRING, r ARRAY<STRUCT<n INT64, s STRING>>)")
	s.Direct(`INSERT INTO "p.d.e" (b, n, big, raw, word, r) VALUES (true, 1, 1, '\xFF', 'é', [{n: 1, s: 'a'}, {n: 2, s: NULL}])`)
	for column, want := range map[string]int64{"b": 1, "n": 16, "big": 32, "raw": 3, "word": 4, "r": 19} {
		if got := s.price("SELECT t."+column+" FROM $E AS t", false).Billed; got != want {
			t.Errorf("%s was billed %d, want %d", column, got, want)
		}
	}
}
