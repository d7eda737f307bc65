package bigquery_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	client "cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/google"
)

// warehouse is a dataset that the suite may fill: the stand-in's, or a live one.
type warehouse struct {
	client  *client.Client
	engine  *bigquery.Engine
	dataset string
}

func TestSuite(t *testing.T) {
	enginetest.Run(t, standInWarehouse(t).harness(byColumn, 8))
}

func standInWarehouse(t *testing.T) warehouse {
	server := bqtest.NewServer(t)
	server.Unmetered = true
	c, err := client.NewClient(t.Context(), "example.com:proj",
		option.WithEndpoint(server.URL+"/bigquery/v2/"), option.WithoutAuthentication())
	if err != nil {
		t.Fatal(err)
	}
	c.Location = bqtest.Location
	return warehouse{c, &bigquery.Engine{Access: google.Access{Endpoint: server.URL}, MaxBytesBilled: 1 << 50}, "scratch"}
}

const byColumn = "PARTITION BY DATE(event_timestamp) CLUSTER BY org"

func (w warehouse) harness(layout string, trials int) enginetest.Harness {
	h := enginetest.Harness{Driver: w.engine, Trials: trials}
	if strings.Contains(layout, "_PARTITION") {
		h.LoadDay = loadDay
	}
	h.Create = func(t enginetest.T, _ string, events []enginetest.Event) enginetest.Store {
		s := store{w, "events_" + rand.Text()[:10], h.LoadDay != nil, ""}
		if strings.Contains(layout, "require") {
			s.everyRow = "event_timestamp IS NULL OR event_timestamp >= TIMESTAMP '1970-01-01'"
		}
		s.run(t, fmt.Sprintf(`CREATE TABLE %s (org STRING, event_id STRING COLLATE 'und:ci', event_timestamp TIMESTAMP,
				page STRING COLLATE 'und:ci', amount INT64 NOT NULL, loaded_at TIMESTAMP, batch INT64) %s`, s.reference(s.table), layout))
		s.Append(t, events)
		return s
	}
	return h
}

// loadDay puts a row in a partition near its arrival, so that copies often lie in another than their original.
func loadDay(e enginetest.Event) int64 { return cmp.Or(e.LoadedAt.V, 1793750400)/86400 + e.Batch.V%3 }

// store speaks only GoogleSQL, through the client, so that it works the same on the real service.
type store struct {
	warehouse
	table      string
	byLoadTime bool
	everyRow   string
}

func (s store) reference(table string) string {
	return fmt.Sprintf("`%s`.`%s`.`%s`", s.client.Project(), s.dataset, table)
}

func (s store) Origin() audit.Origin {
	return audit.Origin{Source: bigquery.Scheme + s.client.Project() + "." + s.dataset + "." + s.table}
}
func (s store) CleanedFile() string { return "" }
func (s store) Quarantine() string  { return s.table + "_removed" }

func (s store) try(sql string) (*client.RowIterator, error) {
	ctx := context.Background()
	job, err := s.client.Query(sql).Run(ctx)
	for status := new(client.JobStatus); err == nil && !status.Done(); {
		status, err = job.Status(ctx)
		if err == nil {
			err = status.Err()
		}
		time.Sleep(time.Millisecond)
	}
	if err != nil || !strings.HasPrefix(sql, "SELECT") {
		return nil, err
	}
	return job.Read(ctx)
}

func (s store) run(t enginetest.T, sql string) {
	if _, err := s.try(sql); err != nil {
		t.Fatalf("%v in: %s", err, sql)
	}
}

func (s store) Append(t enginetest.T, events []enginetest.Event) {
	text := func(n sql.Null[string]) string {
		if !n.Valid {
			return "NULL"
		}
		quoted := strconv.Quote(n.V)
		return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
	}
	number := func(n sql.Null[int64], format string) string {
		if !n.Valid {
			return "NULL"
		}
		return fmt.Sprintf(format, n.V)
	}
	const instant = "TIMESTAMP_MICROS(%d000000)"
	columns, rows := enginetest.Columns(), make([]string, len(events))
	if s.byLoadTime {
		columns = append(columns, "_PARTITIONTIME")
	}
	for i, e := range events {
		values := []string{text(e.Org), text(e.ID), number(e.Time, instant), text(e.Page),
			fmt.Sprint(e.Amount), number(e.LoadedAt, instant), number(e.Batch, "%d")}
		rows[i] = "(" + strings.Join(append(values, fmt.Sprintf(instant, loadDay(e)*86400))[:len(columns)], ", ") + ")"
	}
	s.run(t, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", s.reference(s.table), strings.Join(columns, ", "), strings.Join(rows, ", ")))
}

// Read also checks that each row is still in its own partition.
func (s store) Read(t enginetest.T, name string) (events []enginetest.Event, exists bool) {
	partition := "0"
	if s.byLoadTime {
		partition = "UNIX_DATE(DATE(" + map[bool]string{true: "_PARTITIONTIME", false: "unreplay_partition_time"}[name == ""] + "))"
	}
	rows, err := s.try(fmt.Sprintf("SELECT org, event_id, UNIX_MICROS(event_timestamp), "+
		"page, amount, UNIX_MICROS(loaded_at), batch, %s FROM %s WHERE (%s)",
		partition, s.reference(cmp.Or(name, s.table)), cmp.Or(s.everyRow, "TRUE")))
	if err != nil && strings.Contains(err.Error(), "Not found") {
		return nil, false
	}
	for err == nil {
		var v []client.Value
		err = rows.Next(&v)
		if err != nil {
			break
		}
		text := func(i int) (n sql.Null[string]) { n.V, n.Valid = v[i].(string); return n }
		number := func(i int, unit int64) (n sql.Null[int64]) { n.V, n.Valid = v[i].(int64); n.V /= unit; return n }
		e := enginetest.Event{Org: text(0), ID: text(1), Time: number(2, 1e6), Page: text(3),
			Amount: number(4, 1).V, LoadedAt: number(5, 1e6), Batch: number(6, 1)}
		events = append(events, e)
		if s.byLoadTime && number(7, 1).V != loadDay(e) {
			t.Fatalf("%v has moved to the partition of day %v", e, v[7])
		}
	}
	if !errors.Is(err, iterator.Done) {
		t.Fatalf("read %s: %v", name, err)
	}
	return events, true
}
