// Package googletest is a loopback stand-in for the reads of Cloud Monitoring, Dataflow and Pub/Sub.
// It follows their published REST forms, and proves our calls and our reading of replies, not what the services hold.
package googletest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	dataflow "google.golang.org/api/dataflow/v1b3"
)

// Server holds one project. Set its fields before a run, not during one.
type Server struct {
	URL     string
	Project string
	// Mux takes further routes, such as another stand-in's.
	Mux    *http.ServeMux
	Series []Series
	// PageSize is how many points a page of series holds. Pages of jobs and events hold two.
	PageSize int
	// Unreachable makes every reply of series partial.
	Unreachable []string
	Jobs        []*dataflow.Job
	// Events are each job id's autoscaling events, and Subscriptions each short name's settings, as JSON.
	Events        map[string][]string
	Subscriptions map[string]string
	// Refuse answers every request whose path holds a key with that status and message.
	Refuse map[string]Refusal
}

// Refusal is an error reply.
type Refusal struct {
	Status  int
	Message string
}

// Start serves an empty project until the test ends. The test fails if it is sent credentials, or anything but a read.
func Start(t testing.TB, project string) *Server {
	s := &Server{Project: project, Mux: http.NewServeMux(), PageSize: 100_000,
		Events: map[string][]string{}, Subscriptions: map[string]string{}, Refuse: map[string]Refusal{}}
	for pattern, handle := range map[string]http.HandlerFunc{
		"/v3/projects/{project}/timeSeries":                              s.listSeries,
		"/v1b3/projects/{project}/jobs:aggregated":                       s.listJobs,
		"/v1b3/projects/{project}/locations/{region}/jobs":               s.listJobs,
		"/v1b3/projects/{project}/locations/{region}/jobs/{id}":          s.getJob,
		"/v1b3/projects/{project}/locations/{region}/jobs/{id}/messages": s.listMessages,
		"/v1/projects/{project}/subscriptions/{name}":                    s.getSubscription,
	} {
		s.Handle(pattern, handle)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || (r.Method != http.MethodGet && !strings.HasPrefix(r.URL.Path, "/bigquery/")) {
			t.Errorf("%s %s is not a read without credentials", r.Method, r.URL)
		}
		for part, refusal := range s.Refuse {
			if strings.Contains(r.URL.Path, part) {
				refusal.Write(w)
				return
			}
		}
		s.Mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Handle adds a route whose pattern has a {project}, and which is denied for any other project.
func (s *Server) Handle(pattern string, handle http.HandlerFunc) {
	s.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("project") != s.Project {
			Refusal{http.StatusForbidden, "Permission denied (or the resource may not exist)."}.Write(w)
			return
		}
		handle(w, r)
	})
}

// Write sends the refusal in Google's form.
func (r Refusal) Write(w http.ResponseWriter) {
	w.WriteHeader(r.Status)
	fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, r.Status, r.Message)
}

// Reply sends a value as JSON.
func Reply[Value any](w http.ResponseWriter, value Value) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The client reports a reply that did not arrive.
}

// Page returns the part of items that the request's token asks for, and the token of the next.
func Page[Item any](r *http.Request, items []Item, size int) (page []Item, next string) {
	start, _ := strconv.Atoi(r.FormValue("pageToken"))
	if start+size < len(items) {
		return items[start : start+size], strconv.Itoa(start + size)
	}
	return items[start:], ""
}

func (s *Server) listJobs(w http.ResponseWriter, r *http.Request) {
	region, name := r.PathValue("region"), r.FormValue("name")
	var summaries []*dataflow.Job
	for _, job := range s.Jobs {
		if (region == "" || job.Location == region) && (name == "" || job.Name == name) {
			summaries = append(summaries, &dataflow.Job{Id: job.Id, Name: job.Name, Type: job.Type, Location: job.Location,
				JobMetadata: job.JobMetadata, CreateTime: job.CreateTime, CurrentState: job.CurrentState, CurrentStateTime: job.CurrentStateTime})
		}
	}
	page, next := Page(r, summaries, 2)
	Reply(w, dataflow.ListJobsResponse{Jobs: page, NextPageToken: next})
}

func (s *Server) getJob(w http.ResponseWriter, r *http.Request) {
	if i := slices.IndexFunc(s.Jobs, func(job *dataflow.Job) bool {
		return job.Id == r.PathValue("id") && job.Location == r.PathValue("region")
	}); i >= 0 {
		Reply(w, s.Jobs[i])
		return
	}
	Refusal{http.StatusNotFound, "Information about the job could not be found."}.Write(w)
}

func (s *Server) listMessages(w http.ResponseWriter, r *http.Request) {
	page, next := Page(r, s.Events[r.PathValue("id")], 2)
	fmt.Fprintf(w, `{"autoscalingEvents":[%s],"nextPageToken":%q}`, strings.Join(page, ","), next)
}

func (s *Server) getSubscription(w http.ResponseWriter, r *http.Request) {
	if settings, found := s.Subscriptions[r.PathValue("name")]; found {
		fmt.Fprint(w, settings)
		return
	}
	Refusal{http.StatusNotFound, "Resource not found (resource=" + r.PathValue("name") + ")."}.Write(w)
}
