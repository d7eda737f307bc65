//go:build unix && heavy

package faults

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
)

// clickHouseStore is a table with a partition for each day of arrival. Only the program goes through the relay.
type clickHouseStore struct {
	*chtest.Server
	relay *httptest.Server

	inFlight sync.WaitGroup
	mutex    sync.Mutex
	// onStep, if set, is given each statement that may change something. It says whether that, and then its reply, is delivered.
	onStep func(sql string, at phase) bool
}

const clickHouseTable = "trial.events"

func newClickHouseStore(t *testing.T) *clickHouseStore {
	s := &clickHouseStore{Server: chtest.Start(t)}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", s.HTTPPort)})
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	s.relay = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sql, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(strings.NewReader(string(sql)))
		s.mutex.Lock()
		onStep := s.onStep
		s.mutex.Unlock()
		// The client greets the server under a statement's id, each time that it connects anew.
		isGreeting := strings.HasPrefix(string(sql), "SELECT displayName()")
		if onStep == nil || isGreeting || !strings.HasPrefix(r.URL.Query().Get("query_id"), "unreplay-step-") {
			forward.ServeHTTP(w, r)
			return
		}
		s.inFlight.Add(1)
		defer s.inFlight.Done()
		// The statement arrives even if its sender has died meanwhile.
		r = r.WithContext(context.WithoutCancel(r.Context()))
		if !onStep(string(sql), before) {
			panic(http.ErrAbortHandler)
		}
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, r)
		if !onStep(string(sql), after) {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()) // The program may be dead.
	}))
	t.Cleanup(s.relay.Close)
	return s
}

func (s *clickHouseStore) watch(onStep func(sql string, at phase) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onStep = onStep
}

func (s *clickHouseStore) source(quarantine string) []string {
	address := fmt.Sprintf("clickhouse://%s@%s/trial?protocol=http", chtest.Quick, s.relay.Listener.Addr())
	return []string{address, "--table", clickHouseTable, "--quarantine-table", quarantine}
}

func (s *clickHouseStore) replace(rows []row) {
	s.Do("DROP DATABASE IF EXISTS trial SYNC", "CREATE DATABASE trial",
		"CREATE TABLE "+clickHouseTable+" (event_id String, event_timestamp DateTime, page String, loaded_at DateTime) "+
			"ENGINE = MergeTree PARTITION BY toDate(loaded_at) ORDER BY event_id"+chtest.Repairable,
		insertSQL(clickHouseTable, rows[:len(rows)/2]...), insertSQL(clickHouseTable, rows[len(rows)/2:]...))
}

func (s *clickHouseStore) read(quarantine string) contents {
	return contents{s.rowsOf("events"), s.rowsOf(quarantine)}
}

// rowsOf reads the tables whose names match a pattern.
func (s *clickHouseStore) rowsOf(pattern string) (rows []row) {
	for name := range strings.FieldsSeq(s.Do("SHOW TABLES FROM trial LIKE '" + pattern + "'")) {
		for line := range strings.Lines(s.Do("SELECT event_id, event_timestamp, page, loaded_at FROM trial." + name)) {
			values := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			rows = append(rows, row{values[0], values[1], values[2], values[3]})
		}
	}
	return rows
}

// write only inserts. It then merges every part, which moves each row.
func (s *clickHouseStore) write(w write) ([]row, error) {
	if _, err := s.Try(insertSQL(clickHouseTable, w.target)); err != nil {
		return nil, err
	}
	_, _ = s.Try("OPTIMIZE TABLE " + clickHouseTable + " FINAL") // It may give way to a mutation.
	return []row{w.target}, nil
}
