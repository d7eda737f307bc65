package bqtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

func (s *Server) routes() http.Handler {
	const project = "/bigquery/v2/projects/{project}"
	const table = project + "/datasets/{dataset}/tables"
	mux := http.NewServeMux()
	mux.Handle("GET "+project+"/datasets/{dataset}", handle(func(*http.Request) (*bq.Dataset, error) { return &s.Dataset, nil }))
	mux.Handle("GET "+project+"/datasets", handle(s.listDatasets))
	mux.Handle("GET "+table+"/{table}/data", handle(s.listRows))
	mux.Handle("GET "+table, handle(s.listTables))
	mux.Handle("GET "+table+"/{table}", handle(s.getTable))
	mux.Handle("GET "+table+"/{table}/rowAccessPolicies", handle(s.listPolicies))
	mux.Handle("POST "+project+"/jobs", handle(s.insertJob))
	mux.Handle("GET "+project+"/jobs/{job}", handle(s.getJob))
	mux.Handle("POST "+project+"/jobs/{job}/cancel", handle(s.cancelJob))
	mux.Handle("GET "+project+"/queries/{job}", handle(s.getResults))
	return mux
}

func handle[Reply any](serve func(*http.Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := serve(r)
		if err != nil {
			writeError(w, asError(err))
			return
		}
		_ = json.NewEncoder(w).Encode(reply) // The client may have gone.
	}
}

func writeError(w http.ResponseWriter, e Error) {
	reply := googleapi.Error{Code: e.Status, Message: e.Message, Errors: []googleapi.ErrorItem{{Reason: e.Reason, Message: e.Message}}}
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(map[string]googleapi.Error{"error": reply})
}

func (s *Server) withFaults(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Header.Get("Authorization") != "" {
			s.t.Errorf("credentials were sent to loopback with %s", r.URL.Path)
		}
		switch fault := s.takeFault(r.Method + " " + r.URL.Path + " " + string(body)); {
		case fault == nil:
			next.ServeHTTP(w, r)
		case fault.LoseReply:
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			writeError(w, fault.Reply)
		}
	}
}

func (s *Server) takeFault(request string) *Fault {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, fault := range s.faults {
		if fault.Times != 0 && !slices.ContainsFunc(fault.Match, func(part string) bool { return !strings.Contains(request, part) }) {
			fault.Times--
			return fault
		}
	}
	return nil
}

func tableIn(r *http.Request) string {
	return r.PathValue("project") + "." + r.PathValue("dataset") + "." + r.PathValue("table")
}

func (s *Server) listTables(r *http.Request) (*bq.TableList, error) {
	list := &bq.TableList{}
	for _, table := range s.tablesIn(r.PathValue("project") + "." + r.PathValue("dataset")) {
		list.Tables = append(list.Tables, &bq.TableListTables{TableReference: table.TableReference, Type: table.Type, Labels: table.Labels})
	}
	if len(list.Tables) == 0 {
		return nil, notFound("Dataset " + tableIn(r))
	}
	return list, nil
}

func (s *Server) getTable(r *http.Request) (*bq.Table, error) {
	stored := s.Table(tableIn(r))
	if stored == nil {
		return nil, notFound("Table " + tableIn(r))
	}
	table, rows := *stored, uint64(0)
	counts := fmt.Sprintf("SELECT count(*) FILTER (%s), count(*) FILTER (NOT %[1]s) FROM %s", buffered, duckdb.Quote(tableIn(r)))
	err := s.db.QueryRowContext(r.Context(), counts).Scan(&rows, &table.NumRows)
	if rows > 0 {
		table.StreamingBuffer = &bq.Streamingbuffer{EstimatedRows: rows}
	}
	return &table, err
}

func (s *Server) listPolicies(r *http.Request) (*bq.ListRowAccessPoliciesResponse, error) {
	reply := &bq.ListRowAccessPoliciesResponse{}
	if _, found := s.policies.Load(tableIn(r)); found {
		reply.RowAccessPolicies = []*bq.RowAccessPolicy{{FilterPredicate: "TRUE"}}
	}
	return reply, nil
}

func (s *Server) insertJob(r *http.Request) (*bq.Job, error) {
	var sent bq.Job
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
		return nil, err
	}
	config := sent.Configuration
	switch {
	case config.Query.UseLegacySql == nil || *config.Query.UseLegacySql:
		return nil, invalid("the query would be read as legacy SQL")
	case sent.JobReference.Location != Location:
		return nil, notFound("Dataset in location " + sent.JobReference.Location)
	}
	ctx, cancel := context.WithCancel(context.Background())
	job := &Job{
		ID: sent.JobReference.JobId, Project: r.PathValue("project"), SQL: config.Query.Query, DryRun: config.DryRun, Labels: config.Labels,
		MaxBytesBilled: config.Query.MaximumBytesBilled, Tables: s.Tables(), cancel: cancel, done: make(chan struct{}),
	}
	for _, property := range config.Query.ConnectionProperties {
		if property.Key == "time_zone" {
			job.TimeZone = property.Value
		}
	}
	s.mutex.Lock()
	repeated := !job.DryRun && slices.ContainsFunc(s.jobs, func(other *Job) bool { return other.ID == job.ID })
	if !repeated {
		s.jobs = append(s.jobs, job)
	}
	s.mutex.Unlock()
	if repeated {
		return nil, Error{409, "duplicate", "Already Exists: Job " + job.ID}
	}
	go func() {
		defer close(job.done)
		job.err = s.execute(ctx, job)
	}()
	if job.DryRun {
		<-job.done
		if job.err != nil {
			return nil, job.err
		}
	}
	return job.resource(), nil
}

func (j *Job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *Job) resource() *bq.Job {
	resource := &bq.Job{
		JobReference:  &bq.JobReference{ProjectId: j.Project, JobId: j.ID, Location: Location},
		Configuration: &bq.JobConfiguration{Query: &bq.JobConfigurationQuery{}},
		Status:        &bq.JobStatus{State: "RUNNING"},
	}
	if !j.ended() {
		return resource
	}
	resource.Status.State = "DONE"
	resource.Statistics = &bq.JobStatistics{TotalBytesProcessed: j.Processed,
		Query: &bq.JobStatistics2{TotalBytesProcessed: j.Processed, TotalBytesBilled: j.Billed}}
	if j.isHidden {
		resource.Statistics = &bq.JobStatistics{Query: &bq.JobStatistics2{}}
	}
	if j.err != nil {
		resource.Status.ErrorResult = &bq.ErrorProto{Reason: asError(j.err).Reason, Message: asError(j.err).Message}
	}
	return resource
}

func (s *Server) findJob(r *http.Request) (*Job, error) {
	for _, job := range s.sent() {
		if job.ID == r.PathValue("job") && job.Project == r.PathValue("project") && r.FormValue("location") == Location && !job.DryRun {
			return job, nil
		}
	}
	return nil, notFound("Job " + r.PathValue("job"))
}

// getJob lingers a little, which only spares quick jobs some polling.
func (s *Server) getJob(r *http.Request) (*bq.Job, error) {
	job, err := s.findJob(r)
	if err != nil {
		return nil, err
	}
	select {
	case <-job.done:
	case <-time.After(100 * time.Millisecond):
	}
	return job.resource(), nil
}

func (s *Server) cancelJob(r *http.Request) (*bq.JobCancelResponse, error) {
	job, err := s.findJob(r)
	if err != nil {
		return nil, err
	}
	job.cancel()
	return &bq.JobCancelResponse{Job: job.resource()}, nil
}

func (s *Server) getResults(r *http.Request) (*bq.GetQueryResultsResponse, error) {
	job, err := s.findJob(r)
	switch {
	case err != nil:
		return nil, err
	case !job.ended():
		return &bq.GetQueryResultsResponse{}, nil
	case job.err != nil:
		return nil, job.err
	}
	reply := &bq.GetQueryResultsResponse{JobComplete: true, Schema: job.schema, TotalRows: uint64(len(job.rows))}
	switch token := r.FormValue("pageToken"); {
	case r.FormValue("maxResults") == "0":
	case s.PageSize == 0:
		reply.Rows = job.rows
	case token == "":
		reply.PageToken = "0"
	default:
		start, _ := strconv.Atoi(token)
		end := min(start+s.PageSize, len(job.rows))
		reply.Rows = job.rows[start:end]
		if end < len(job.rows) {
			reply.PageToken = strconv.Itoa(end)
		}
	}
	return reply, nil
}
