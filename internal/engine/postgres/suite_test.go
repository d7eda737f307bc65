//go:build unix

package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

// The text columns merge different values under =, and the session's settings change the text of others. Neither may matter.
const suiteColumns = `(org citext, event_id text COLLATE public.nocase, event_timestamp timestamptz,
	page citext, amount bigint NOT NULL, loaded_at timestamptz, batch bigint)`

func TestSuite(t *testing.T) {
	db := pgtest.Start(t, "TimeZone=Pacific/Auckland", "DateStyle=SQL,DMY",
		"standard_conforming_strings=off").NewDatabase(t, "CREATE EXTENSION citext",
		"CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	schemas := 0
	harness := func(layout string, trials int) enginetest.Harness {
		return enginetest.Harness{Driver: &postgres.Engine{}, Trials: trials,
			Create: func(t enginetest.T, _ string, events []enginetest.Event) enginetest.Store {
				schemas++
				s := store{db, fmt.Sprintf("s%d", schemas)}
				db.Do("CREATE SCHEMA "+s.schema, strings.ReplaceAll("CREATE TABLE @.events "+suiteColumns+layout, "@", s.schema))
				s.Append(t, events)
				return s
			}}
	}
	// Plans hold no password.
	t.Setenv("PGPASSWORD", pgtest.Password)
	t.Run("plain", func(t *testing.T) { enginetest.Run(t, harness("", 40)) })
	t.Run("partitioned by time", func(t *testing.T) {
		enginetest.Run(t, harness(` PARTITION BY RANGE (event_timestamp);
			CREATE TABLE @.early PARTITION OF @.events FOR VALUES FROM ('2026-10-01') TO ('2026-11-01 12:00Z');
			CREATE TABLE @.late PARTITION OF @.events FOR VALUES FROM ('2026-11-01 12:00Z') TO ('2026-11-03Z');
			CREATE TABLE @.other PARTITION OF @.events DEFAULT; CREATE INDEX ON @.events (event_timestamp)`, 16))
	})
	// A copy lies in another partition than its original, whose columns are in another order, at the ctid of an unrelated row.
	t.Run("partitioned by arrival", func(t *testing.T) {
		enginetest.RunProperty(t, harness(` PARTITION BY HASH (loaded_at);
			CREATE TABLE @.even PARTITION OF @.events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
			CREATE TABLE @.odd AS SELECT batch, loaded_at, amount, page, event_timestamp, event_id, org FROM @.events;
			ALTER TABLE @.odd ALTER amount SET NOT NULL; ALTER TABLE @.events ATTACH PARTITION @.odd FOR VALUES WITH (MODULUS 2, REMAINDER 1)`, 30))
	})
}

type store struct {
	db     pgtest.Database
	schema string
}

func (s store) Origin() audit.Origin {
	return audit.Origin{Source: s.db.URL, Table: s.schema + ".events"}
}
func (s store) CleanedFile() string { return "" }
func (s store) Quarantine() string  { return "removed" }

func (s store) Append(t enginetest.T, events []enginetest.Event) {
	for _, e := range events {
		if _, err := s.db.Exec(context.Background(),
			"INSERT INTO "+s.schema+".events VALUES ($1::text, $2, to_timestamp($3::bigint), $4::text, $5, to_timestamp($6::bigint), $7)",
			e.Org, e.ID, e.Time, e.Page, e.Amount, e.LoadedAt, e.Batch); err != nil {
			t.Fatalf("%v", err)
		}
	}
}

func (s store) Read(t enginetest.T, name string) ([]enginetest.Event, bool) {
	if name == "" {
		name = "events"
	}
	if s.db.Do(fmt.Sprintf("SELECT to_regclass('%s.%s')", s.schema, name)) == "" {
		return nil, false
	}
	rows, _ := s.db.Query(context.Background(),
		fmt.Sprintf(`SELECT org::text, event_id, extract(epoch FROM event_timestamp)::bigint, page::text, amount,
		extract(epoch FROM loaded_at)::bigint, batch FROM %s.%s`, s.schema, name))
	events, err := pgx.CollectRows(rows, pgx.RowToStructByPos[enginetest.Event])
	if err != nil {
		t.Fatalf("%v", err)
	}
	return events, true
}
