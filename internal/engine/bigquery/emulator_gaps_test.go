//go:build heavy

package bigquery_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"
)

// Each of these is GoogleSQL by Google's documentation and by its analyzer, and the emulator lacks it.
var (
	assertion   = regexp.MustCompile(`(?s)\bASSERT (\(.*?\)) AS ('[^\n]*');`)
	countedRows = regexp.MustCompile("(?s)((?:INSERT INTO|DELETE FROM) (`[^\n ]*`)[^;]*;[^;]*)@@row_count")
	escaped     = regexp.MustCompile(`\\(x[0-9a-f]{2}|.)`)
	temporary   = regexp.MustCompile(`\b(unreplay_(ranked|before|after|removed)|counted_\d+)\b`)
	createTable = regexp.MustCompile("(?s)CREATE TABLE (?:IF NOT EXISTS )?`([^`]*)`.`([^`]*)`.`([^`]*)`([^;]*)")
	ownerOption = regexp.MustCompile(`labels = \[\('(\w+)', '(\w+)'\)\]`)
	quarantine  = regexp.MustCompile(`/projects/([^/]+)/datasets/([^/]+)/tables/(\w+_removed)$`)
	byTimeOf    = regexp.MustCompile(`PARTITION BY \w+\((\w+)(?:, (HOUR))?\)`)
)

// respell says the same in what the emulator has.
func respell(sql string) string {
	sql = strings.ReplaceAll(sql, " COLLATE 'und:ci'", "") // It refuses a column's collation, so its tables have none.
	counts := 0
	sql = countedRows.ReplaceAllStringFunc(sql, func(match string) string {
		counts++
		return countedRows.ReplaceAllString(match, fmt.Sprintf("CREATE TEMP TABLE counted_%d AS SELECT COUNT(*) AS n FROM $2;\n"+
			"${1}ABS((SELECT COUNT(*) FROM $2) - (SELECT n FROM counted_%[1]d))", counts))
	})
	// Its temporary tables outlast a job that fails, so each job's have names of their own.
	sql = temporary.ReplaceAllString(sql, "${0}_"+rand.Text())
	sql = assertion.ReplaceAllString(sql, "SELECT IF($1, TRUE, ERROR($2));")
	return escaped.ReplaceAllStringFunc(sql, func(escape string) string {
		if len(escape) == len(`\x1f`) || escape == `\"` {
			escape, _ = strconv.Unquote(`"` + escape + `"`)
		}
		return escape
	})
}

// settingsIn returns what the emulator forgets of a CREATE TABLE: its label, and its partitioning by time.
func settingsIn(ddl string) *bq.Table {
	var table bq.Table
	if label := ownerOption.FindStringSubmatch(ddl); label != nil {
		table.Labels = map[string]string{label[1]: label[2]}
	}
	if by := byTimeOf.FindStringSubmatch(ddl); by != nil {
		table.TimePartitioning = &bq.TimePartitioning{Field: by[1], Type: cmp.Or(by[2], "DAY")}
	}
	return &table
}

// withRowCount describes a table with its number of rows, which the emulator does not keep up to date after a script.
func withRowCount(ctx context.Context, service *bq.Service, project, dataset, name string) (*bq.Table, error) {
	table, err := service.Tables.Get(project, dataset, name).Context(ctx).Do()
	if err != nil {
		return nil, err
	}
	rows, err := service.Tabledata.List(project, dataset, name).Context(ctx).Do()
	if err != nil {
		return nil, err
	}
	table.NumRows = uint64(rows.TotalRows)
	return table, nil
}

// fillGaps stands before the emulator. It respells each job, and sets through the API what the job's DDL should have.
func fillGaps(t *testing.T, emulator string) string {
	t.Helper()
	target, _ := url.Parse(emulator)
	proxy := httputil.NewSingleHostReverseProxy(target)
	service, err := bq.NewService(t.Context(), option.WithEndpoint(emulator+"/bigquery/v2/"), option.WithoutAuthentication())
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := quarantine.FindStringSubmatch(r.URL.Path); name != nil && r.Method == http.MethodGet {
			if table, err := withRowCount(r.Context(), service, name[1], name[2], name[3]); err == nil {
				_ = json.NewEncoder(w).Encode(table) // The client may have gone.
				return
			}
		}
		var job bq.Job
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/jobs") || json.NewDecoder(r.Body).Decode(&job) != nil {
			proxy.ServeHTTP(w, r)
			return
		}
		if job.Configuration.DryRun {
			// It prices everything at 0, and would take as long as the run to say so.
			job.Status, job.Statistics = &bq.JobStatus{State: "DONE"}, &bq.JobStatistics{Query: &bq.JobStatistics2{}}
			_ = json.NewEncoder(w).Encode(job) // The client may have gone.
			return
		}
		query := job.Configuration.Query
		query.Query = respell(query.Query)
		body, _ := json.Marshal(job)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		reply := httptest.NewRecorder()
		proxy.ServeHTTP(reply, r) // The job has ended when it answers.
		for _, made := range createTable.FindAllStringSubmatch(query.Query, -1) {
			// A script that failed may not have made the table.
			_, _ = service.Tables.Patch(made[1], made[2], made[3], settingsIn(made[4])).Context(r.Context()).Do()
		}
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}))
	t.Cleanup(front.Close)
	return front.URL
}
