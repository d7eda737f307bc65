package clickhouse_test

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/clickhouse"
	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

const (
	suiteColumns = `(org LowCardinality(Nullable(String)), event_id Nullable(String), event_timestamp Nullable(DateTime64(3, 'Asia/Tokyo')),
		page Nullable(String), amount Int64, loaded_at Nullable(DateTime), batch Nullable(Int64)) ENGINE = MergeTree `
	byDay = "PARTITION BY toDate(event_timestamp) ORDER BY (event_id, event_timestamp)"
)

func start(t testing.TB) *chtest.Server {
	t.Helper()
	server := chtest.Start(t)
	t.Setenv("CLICKHOUSE_PASSWORD", chtest.Password)
	return server
}

var (
	update = regexp.MustCompile(`^UPDATE (\S+) SET `)
	remove = regexp.MustCompile(`^DELETE FROM (\S+) `)
)

func harness(server *chtest.Server, url func(user, database string) string, layout string, trials int) enginetest.Harness {
	return enginetest.Harness{
		Driver: &clickhouse.Engine{}, Trials: trials, Draft: "unreplay_rows_after",
		Respell: func(statement string) string {
			return remove.ReplaceAllString(update.ReplaceAllString(statement, "ALTER TABLE $1 UPDATE "), "ALTER TABLE $1 DELETE ")
		},
		Create: func(t enginetest.T, _ string, events []enginetest.Event) enginetest.Store {
			database := "s" + server.Do("SELECT count() FROM system.databases")
			s := store{server, database, url(chtest.Owner, database)}
			server.Do("CREATE DATABASE "+database, "CREATE TABLE "+database+".events "+suiteColumns+layout+chtest.Repairable)
			s.Append(t, events[:len(events)/2])
			s.Append(t, events[len(events)/2:])
			return s
		},
	}
}

type store struct {
	server        *chtest.Server
	database, url string
}

func (s store) Origin() audit.Origin {
	return audit.Origin{Source: s.url, Table: s.database + ".events"}
}
func (s store) CleanedFile() string { return "" }
func (s store) Quarantine() string  { return "removed" }

func pointer[V any](value sql.Null[V]) *V {
	if !value.Valid {
		return nil
	}
	return &value.V
}

func nullable[V any](value *V) sql.Null[V] {
	if value == nil {
		return sql.Null[V]{}
	}
	return sql.Null[V]{V: *value, Valid: true}
}

// record is an event as JSON.
type record struct {
	Org, ID, Page         *string
	Time, LoadedAt, Batch *int64
	Amount                int64
}

func (s store) Append(t enginetest.T, events []enginetest.Event) {
	if len(events) == 0 {
		return
	}
	var lines strings.Builder
	for _, e := range events {
		err := json.NewEncoder(&lines).Encode(record{
			pointer(e.Org), pointer(e.ID), pointer(e.Page), pointer(e.Time), pointer(e.LoadedAt), pointer(e.Batch), e.Amount,
		})
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	s.server.Do("INSERT INTO " + s.database + ".events SELECT Org, ID, toDateTime(Time), Page, Amount, toDateTime(LoadedAt), Batch " +
		"FROM input('Org Nullable(String), ID Nullable(String), Page Nullable(String), Time Nullable(Int64), LoadedAt Nullable(Int64), " +
		"Batch Nullable(Int64), Amount Int64') FORMAT JSONEachRow\n" + lines.String())
}

func (s store) Read(t enginetest.T, name string) (events []enginetest.Event, exists bool) {
	name = s.database + "." + cmp.Or(name, "events")
	if s.server.Do("EXISTS TABLE "+name) == "0" {
		return nil, false
	}
	for line := range strings.Lines(s.server.Do(fmt.Sprintf(`SELECT org AS Org, event_id AS ID, page AS Page, amount AS Amount, batch AS Batch,
		toUnixTimestamp(event_timestamp) AS Time, toUnixTimestamp(loaded_at) AS LoadedAt FROM %s FORMAT JSONEachRow`, name))) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v", err)
		}
		events = append(events, enginetest.Event{
			Org: nullable(r.Org), ID: nullable(r.ID), Time: nullable(r.Time), Page: nullable(r.Page), Amount: r.Amount,
			LoadedAt: nullable(r.LoadedAt), Batch: nullable(r.Batch),
		})
	}
	return events, true
}

func TestRandomTables(t *testing.T) {
	server := start(t)
	enginetest.RunProperty(t, harness(server, server.URL, byDay, 3))
}
