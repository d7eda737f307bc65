package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

func tryRead(t testing.TB, argument string, jobs ...string) (history.Evidence, error) {
	files, err := history.ReadFiles([]string{argument}, google.Pipeline{Jobs: jobs}, cloud.Noticed, "")
	if err != nil {
		return history.Evidence{}, err
	}
	return history.Gather(t.Context(), []history.Source{files[0]}, history.Recent(cloud.Noticed))
}

func read(t testing.TB, argument string) history.Evidence {
	t.Helper()
	evidence, err := tryRead(t, argument)
	if err != nil {
		t.Fatal(err)
	}
	return evidence
}

// summary spells all that a file gave, with its times as hours and minutes.
func summary(e history.Evidence, err error) string {
	text := fmt.Sprint(e.Problems, e.Notes, err)
	for _, metric := range history.Metrics() {
		if len(e.History[metric]) > 0 {
			text += " " + string(metric) + ":"
		}
		for _, point := range e.History[metric] {
			text += point.Time.Format(" 15:04=")
			if point.Value != nil {
				text += fmt.Sprintf("%.4g", *point.Value)
			}
		}
	}
	return text + "."
}

func TestRecordedReplies(t *testing.T) {
	for _, test := range []struct{ metric, file, job, want string }{
		{"backlog=", "metrics/grafana_timeseries_one.json", "", "backlog: 12:47=0.05 12:48=1.05 12:51=1.067."},
		{"workers=", "metrics/grafana_timeseries_three.json", "", "workers: 12:29=49.71 12:30=49.61 12:31=49.4."},
		{"backlog_age_seconds=", "metrics/grafana_timeseries_three.json", "", "backlog_age_seconds: 12:29=30.83 12:30=30.9 12:31=30.81."},
		{"seeks=", "metrics/grafana_timeseries_distribution.json", "", "seeks: 12:29=3 12:30=1 12:31=1."},
		{"backlog=", "metrics/c7n_timeseries_int64_gauge.json", "", "backlog: 22:30=43."},
		{"seeks=", "metrics/c7n_timeseries_int64_delta.json", "", "seeks: 22:00=2."},
		{"backlog=", "metrics/c7n_timeseries_empty.json", "", "has no readings"},
		{"", "metrics/grafana_timeseries_one.json", "", "holds serviceruntime.googleapis.com/api/request_count, which unreplay does not know"},
		{"workers=", "metrics/prometheus_query_range.json", "", "workers: 12:25=6.741 12:27=6.741"},
		{"", "metrics/prometheus_query_range.json", "", "does not say what it measures"},
		{"backlog=", "metrics/prometheus_error.json", "", "error reply of Prometheus (internal: inconsistent body for response code)"},
		{"", "google-cloud/gcpdiag_dataflow_jobs_list.json", "", "only the streaming job gcs_to_pubsub was read"},
		{"", "google-cloud/gcpdiag_dataflow_jobs_list.json", "wordcount",
			"14:51=1 14:55=0 14:59=1 15:03=0 15:10=1 15:14=0 16:41=1 06:00=1 replacements:"},
		{"", "google-cloud/gcpdiag_dataflow_jobs_list.json", "wordcont", `Did you mean "wordcount"?`},
		{"", "google-cloud/gcpdiag_dataflow_job_streaming.json", "", "<nil> jobs: 16:43=1 06:00=1."},
		{"", "google-cloud/gcpdiag_dataflow_job_batch.json", "", "<nil> jobs: "},
		{"", "google-cloud/c7n_dataflow_job_full_view.json", "", "<nil> jobs: 15:34=1 06:00=1."},
		{"", "google-cloud/gcpdiag_pubsub_pull_subscription.json", "", "is not a reply of"},
	} {
		if got := summary(tryRead(t, test.metric+testenv.Shared(t, test.file), strings.Fields(test.job)...)); !strings.Contains(got, test.want) {
			t.Errorf("%s%s gives %s\nwant %q", test.metric, test.file, got, test.want)
		}
	}
}

func TestSavedReplies(t *testing.T) {
	page := func(subscription, minute, value, token string) string {
		return fmt.Sprintf(`{"timeSeries":[{"metric":{"type":%q},"resource":{"labels":{"subscription_id":%q}},
			"points":[{"interval":{"endTime":"2026-09-07T03:%s:00Z"},"value":{"int64Value":%q}}]}],"nextPageToken":%q}`,
			google.BacklogMetric, subscription, minute, value, token)
	}
	minutes := func(row func(minute int) string) (text string) {
		for minute := range 22 {
			if cells := row(minute); cells != "" {
				text += fmt.Sprintf("2026-09-07 03:%02d,%s\n", minute, cells)
			}
		}
		return text
	}
	for name, test := range map[string]struct{ text, want string }{
		"pages in turn":     {page("s", "02", "7", "a") + "\n" + page("s", "01", "0", ""), "[] [] <nil> backlog: 03:01=0 03:02=7."},
		"pages in a list":   {"[" + page("s", "02", "7", "a") + "," + page("s", "02", "7", "") + "]", "[] [] <nil> backlog: 03:02=7."},
		"a page too few":    {page("s", "02", "7", "a"), "only part of a reply"},
		"two subscriptions": {page("s", "02", "7", "") + page("other", "02", "9", ""), "is of other and s; pick with --subscription"},
		"a partial reply":   {`{"executionErrors":[{"message":"deadline"}]}`, "partial reply (deadline)"},
		"an error":          {`{"error":{"code":403,"message":"Permission denied"}}`, "it is an error reply: Permission denied"},
		"no jobs":           {"\ufeff{}", "has no readings"},
		"UTF-16":            {"\xff\xfe{\x00}\x00", "has no readings"},
		"events": {`{"autoscalingEvents":[{"time":"2026-09-07T03:01:00Z","currentNumWorkers":"4"},
			{"time":"2026-09-07T03:02:00Z","targetNumWorkers":"1"},
			{"time":"2026-09-07T03:03:00Z","eventType":"CURRENT_NUM_WORKERS_CHANGED"},{"time":"2026-09-07T03:04:00Z","currentNumWorkers":"0"}]}`,
			"workers: 03:01=4 03:03= 03:04=0."},
		"an unknown lag": {`{"status":"success","data":{"resultType":"matrix",
			"result":[{"metric":{"__name__":"backlog"},"values":[[60,"3"],[120,"-1"],[180,"NaN"]]}]}}`,
			"backlog: 00:01=3 00:02= 00:03=."},
		"an instant query": {`{"status":"success","data":{"resultType":"vector","result":[]}}`, "save the reply of /api/v1/query_range"},
		"a gap in a CSV": {"time,workers\n" + minutes(func(m int) string { return map[bool]string{true: "0"}[m < 10 || m > 20] }),
			"03:09=0 03:10= 03:21=0."},
		"metrics in turn": {"time,workers,backlog\n" + minutes(func(m int) string { return []string{"4,", ",9"}[m%2] }),
			"workers: 03:00=4 03:02=4 03:04=4"},
		"a column twice": {"time,workers,Workers\n2026-09-07,1,2\n", "two workers columns"},
	} {
		if got := summary(tryRead(t, clitest.Write(t, "saved.txt", test.text))); !strings.Contains(got, test.want) {
			t.Errorf("%s gives %s\nwant %q", name, got, test.want)
		}
	}
}

// BenchmarkYear reads a year of one-minute history, and then also correlates it with an incident each week.
func BenchmarkYear(b *testing.B) {
	start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	text := []byte("time,backlog,backlog_age_seconds,workers,seeks,jobs\n")
	in := audit.Input{Rule: audit.Rule{Key: []string{"id"}, TimeColumn: "time"}}
	for minute := range 365 * 1440 {
		at, stalled, workers := start.Add(time.Duration(minute)*time.Minute), 0, 3+minute/20%2
		if minute%(7*1440) < 600 {
			stalled, workers = minute%(7*1440), 0
			in.Bursts = append(in.Bursts, audit.Burst{Date: audit.DateOf(at), Copies: 1, First: at, Last: at})
		}
		if minute%1440 == 599 {
			in.Days = append(in.Days, audit.DayCount{Date: audit.DateOf(at), Rows: 2000, Copies: int64(stalled), First: at, Last: at})
		}
		text = fmt.Appendf(text, "%s,%d,%d,%d,0,1\n", at.Format(time.RFC3339), stalled+minute%3, 60*stalled+minute%5, workers)
	}
	path := clitest.Write(b, "year.csv", string(text))
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			read(b, path)
		}
	})
	b.Run("read and correlate", func(b *testing.B) {
		for b.Loop() {
			in.History = read(b, path).History
			if cause := audit.Analyze(in, audit.Options{Now: cloud.Noticed}).Incidents[30].Cause; cause.Match != audit.MatchStrong {
				b.Fatalf("got %+v", cause)
			}
		}
	})
}

func TestALongLogOfChangesHasNoGaps(t *testing.T) {
	for last, gap := range map[int]bool{2: false, 1: true} {
		text := "time,workers\n"
		for minute := range 12 {
			text += fmt.Sprintf("2026-09-07T03:%02d:00Z,%d\n", minute, minute%2)
		}
		path := filepath.Join(t.TempDir(), "log.csv")
		if err := os.WriteFile(path, fmt.Appendf(nil, "%s2026-09-09T03:00:00Z,%d\n", text, last), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := slices.ContainsFunc(read(t, path).History[audit.Workers], func(p audit.Point) bool { return p.Value == nil }); got != gap {
			t.Errorf("ending in %d, a gap is %v, want %v", last, got, gap)
		}
	}
}
