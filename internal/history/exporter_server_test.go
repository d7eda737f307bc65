//go:build heavy

package history_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/google"
	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	ofSubscription = "stackdriver_pubsub_subscription_pubsub_googleapis_com_subscription_"
	ofJob          = "stackdriver_dataflow_job_dataflow_googleapis_com_job_"
)

// exporterSamples are stamped with Google's times, as stackdriver_exporter's are, so nothing marks the end of a series.
func exporterSamples() string {
	var text strings.Builder
	// add writes a sample a minute, from 03:00 on the day of the stall.
	add := func(series string, from, to int, value func(minute int) int) {
		for minute := from; minute < to; minute++ {
			at := cloud.StallStart.Truncate(time.Hour).Add(time.Duration(minute) * time.Minute)
			fmt.Fprintf(&text, "%s %d %d\n", series, value(minute), at.Unix())
		}
	}
	always := func(n int) func(int) int { return func(int) int { return n } }
	job := func(metric, name, id string) string {
		return fmt.Sprintf(`%s%s{project_id="shop",region="us-east1",job_name=%q,job_id=%q}`, ofJob, metric, name, id)
	}
	add(job("active_worker_instances", "updated", "1"), 0, 30, always(4))
	add(job("active_worker_instances", "updated", "2"), 30, 90, always(4))
	add(job("active_worker_instances", "blue", "3"), 0, 30, always(4))
	add(job("active_worker_instances", "green", "4"), 30, 90, always(4))
	add(job("active_worker_instances", "early", "5"), 27, 90, always(4))
	add(job("current_num_vcpus", "classic", "6"), 0, 20, always(8))
	add(job("current_num_vcpus", "classic", "6"), 20, 50, always(0))
	add(job("current_num_vcpus", "classic", "6"), 50, 90, always(8))

	seeks := func(name string) string {
		return fmt.Sprintf(`%sseek_request_count{subscription_id=%q,response_code="success"}`, ofSubscription, name)
	}
	// With aggregate-deltas a total is repeated, and then forgotten.
	add(seeks("totalled"), 10, 45, always(1))
	add(seeks("totalled"), 45, 80, always(2))
	add(seeks("totalled"), 120, 155, always(1))
	add(seeks("plain"), 10, 11, always(1))
	add(seeks("plain"), 11, 15, always(0))
	add(seeks("plain"), 45, 46, always(1))
	add(seeks("plain"), 120, 121, always(1))

	age := ofSubscription + `oldest_unacked_message_age{subscription_id="namesake",project_id=%q}`
	add(fmt.Sprintf(age, "shop"), 0, 90, always(2))
	add(fmt.Sprintf(age, "staging"), 0, 90, func(minute int) int { return 60 * minute })
	for _, labels := range []string{`region="a",instance="1"`, `region="a",instance="2"`, `region="b",instance="1"`} {
		add(ofSubscription+`num_unacked_messages_by_region{subscription_id="regional",`+labels+"}", 0, 90, always(100))
		add(ofSubscription+`oldest_unacked_message_age_by_region{subscription_id="regional",`+labels+"}", 0, 90, always(2))
	}
	return text.String()
}

// episodesOf spells a history's episodes, with their times as hours and minutes.
func episodesOf(e history.Evidence) string {
	var all []string
	for _, episode := range e.History.Episodes() {
		all = append(all, string(episode.Kind)+episode.From.Format(" 15:04")+episode.To.Format("-15:04"))
	}
	return strings.Join(all, ", ")
}

func TestHeavyTheExportersMetrics(t *testing.T) {
	t.Parallel()
	address := servePrometheus(t, exporterSamples())
	start := cloud.StallStart.Truncate(time.Hour)
	const (
		threeSeeks = "seek 03:10-03:10, seek 03:45-03:45, seek 05:00-05:00"
		countJobs  = `count(` + ofJob + `active_worker_instances{job_name="updated"})`
		totalled   = ofSubscription + `seek_request_count{subscription_id="totalled"}`
	)
	jobs := func(names ...string) google.Pipeline { return google.Pipeline{Jobs: names} }
	for name, test := range map[string]struct {
		pipeline       google.Pipeline
		query          string
		from           time.Duration
		episodes, says string
	}{
		"an update":                {pipeline: jobs("updated"), episodes: "restart 03:30-03:30"},
		"an update, by a query":    {query: "jobs=" + countJobs, episodes: "restart 03:30-03:30", says: "repeats a series for 5 min"},
		"one name after another":   {pipeline: jobs("blue", "green")},
		"a short overlap":          {pipeline: jobs("blue", "early"), episodes: "overlap 03:27-03:30, restart 03:30-03:30"},
		"another region":           {pipeline: google.Pipeline{Jobs: []string{"updated"}, Region: "us-west1"}, says: "no readings for workers"},
		"only vCPUs":               {pipeline: jobs("classic"), episodes: "restart 03:20-03:50, stall 03:20-03:50", says: "its vCPUs stand in"},
		"aggregate-deltas":         {pipeline: google.Pipeline{Subscription: "totalled"}, episodes: threeSeeks},
		"a total, by a query":      {query: "seeks=" + totalled, episodes: threeSeeks},
		"a total from before":      {pipeline: google.Pipeline{Subscription: "totalled"}, from: time.Hour, episodes: "seek 05:00-05:00"},
		"plain deltas":             {pipeline: google.Pipeline{Subscription: "plain"}, episodes: threeSeeks},
		"this project":             {pipeline: google.Pipeline{Subscription: "namesake", SubscriptionProject: "shop"}, says: "03:30=2 "},
		"no project":               {pipeline: google.Pipeline{Subscription: "namesake"}, says: "shop and staging; pick with --project"},
		"regions and two scrapers": {pipeline: google.Pipeline{Subscription: "regional"}, says: "[] [] <nil> backlog: 03:00=200 03:01=200"},
	} {
		t.Run(name, func(t *testing.T) {
			var queries []string
			if test.query != "" {
				queries = append(queries, test.query)
			}
			server, err := history.NewPrometheus(address, "", queries, test.pipeline)
			if err != nil {
				t.Fatal(err)
			}
			period := history.Period{From: start.Add(test.from), To: start.Add(4 * time.Hour), Now: cloud.Noticed}
			got, err := history.Gather(t.Context(), []history.Source{server}, period)
			if episodesOf(got) != test.episodes || !strings.Contains(summary(got, err), test.says) {
				t.Errorf("got %q and %.400s\nwant %q and %q", episodesOf(got), summary(got, err), test.episodes, test.says)
			}
		})
	}
	for _, saved := range []struct{ metric, query, episodes string }{
		{"jobs=", countJobs, "restart 03:30-03:30"},
		{"", ofJob + `active_worker_instances{job_name="updated"}`, "restart 03:30-03:30, restart 03:35-03:35"},
		{"", totalled, threeSeeks},
	} {
		_, reply := get(fmt.Sprintf("%s/api/v1/query_range?query=%s&step=60&start=%d&end=%d", address, url.QueryEscape(saved.query),
			start.Unix(), start.Add(4*time.Hour).Unix()))
		if got := episodesOf(read(t, saved.metric+clitest.Write(t, "reply", reply))); got != saved.episodes {
			t.Errorf("the saved reply of %s gives %q, want %q", saved.query, got, saved.episodes)
		}
	}
}
