//go:build heavy

package alerts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// The input of promtool test rules.
type (
	unitTest struct {
		Interval string      `yaml:"interval"`
		Input    []input     `yaml:"input_series"`
		Alerts   []alertTest `yaml:"alert_rule_test"`
		Queries  []queryTest `yaml:"promql_expr_test"`
	}
	queryTest struct {
		At       string   `yaml:"eval_time"`
		Expr     string   `yaml:"expr"`
		Expected []sample `yaml:"exp_samples"`
	}
	sample struct {
		Labels string
		Value  float64
	}
	input     struct{ Series, Values string }
	alertTest struct {
		At       string     `yaml:"eval_time"`
		Name     string     `yaml:"alertname"`
		Expected []expected `yaml:"exp_alerts"`
	}
	expected struct {
		Labels      map[string]string `yaml:"exp_labels"`
		Annotations map[string]string `yaml:"exp_annotations"`
	}
)

// agree has promtool check the rules, and then confirm for each minute that exactly those fire that the replay says,
// as much later as they read the exporter's metrics.
// Scraped gives the series that Prometheus holds, and h what a history makes of them.
func agree(t *testing.T, s *Set, scraped map[string]string, h runs, wantFirings int) {
	t.Helper()
	test := unitTest{Interval: "1m"}
	for name, text := range scraped {
		var values []string
		for _, point := range series(text) {
			if point.Value == nil {
				values = append(values, "stale")
			} else {
				values = append(values, number(*point.Value))
			}
		}
		test.Input = append(test.Input, input{name, strings.Join(values, " ")})
	}
	replay, firings := replayOf(s, h.history()), 0
	for i, r := range s.rules {
		if s.expression(r) == "" {
			continue
		}
		firings += len(replay.Rules[i].Firings)
		watched := s.names(r)
		later := map[subject]int{subscription: 5, job: 10}[r.subject]
		if s.hasQuery(r) {
			later = 0
			watched = []string{s.queries[r.conditions[0].metric]}
		}
		alert := expected{map[string]string{"severity": r.severity, "watches": strings.Join(watched, ", ")},
			map[string]string{"summary": s.displayName(r), "description": r.advice()}}
		if s.pipeline.Project != "" {
			alert.Labels["project"] = s.pipeline.Project
		}
		for n := 0; !minute(n).After(replay.To); n++ {
			at := alertTest{At: fmt.Sprintf("%dm", n+later), Name: alertName(r)}
			if slices.ContainsFunc(replay.Rules[i].Firings,
				func(f firing) bool { return !minute(n).Before(f.FiredAt) && (f.Open || minute(n).Before(f.Until)) }) {
				at.Expected = []expected{alert}
			}
			test.Alerts = append(test.Alerts, at)
		}
	}
	if firings != wantFirings {
		t.Errorf("the replay has %d firings, want %d", firings, wantFirings)
	}
	runPromtool(t, s, test)
}

func runPromtool(t *testing.T, s *Set, test unitTest) {
	t.Helper()
	tests, err := yaml.Marshal(struct {
		Files []string `yaml:"rule_files"`
		Tests []unitTest
	}{[]string{"rules.yml"}, []unitTest{test}})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	for _, step := range []struct{ verb, file, text string }{{"check", "rules.yml", written(t, s, Prometheus)},
		{"test", "tests.yml", string(tests)}} {
		path := filepath.Join(folder, step.file)
		if err := os.WriteFile(path, []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), step.verb, "rules", path).CombinedOutput(); err != nil {
			t.Fatalf("promtool %s rules: %v\n%.3000s", step.verb, err, out)
		}
	}
}

const (
	ofSubscription = "stackdriver_pubsub_subscription_pubsub_googleapis_com_subscription_"
	ofJob          = "stackdriver_dataflow_job_dataflow_googleapis_com_job_"
)

func TestHeavyPrometheusFiresWhenTheReplaySays(t *testing.T) {
	const sub, loader = `{project_id="shop",subscription_id="orders-sub"`, `{project_id="shop",job_name="loader"`
	t.Run("regions and a redeploy", func(t *testing.T) {
		agree(t, newSet(t, DefaultLimits(), named, nil, nil), map[string]string{
			ofSubscription + "oldest_unacked_message_age_by_region" + sub + `,region="a"}`:        "3600x10 3601x5 9x5 4000x10 ?x2 4000x48",
			ofSubscription + "oldest_unacked_message_age_by_region" + sub + `,region="b"}`:        "9x30 ?x2 9x48",
			ofSubscription + "num_unacked_messages_by_region" + sub + `,region="a"}`:              "6e4x80",
			ofSubscription + "num_unacked_messages_by_region" + sub + `,region="a",instance="2"}`: "6e4x80",
			ofSubscription + "num_unacked_messages_by_region" + sub + `,region="b"}`:              "0x20 6e4x6 0x54",
			ofJob + "active_worker_instances" + loader + `,job_id="old"}`:                         "4x5 0x10 ?x65",
			ofJob + "active_worker_instances" + loader + `,job_id="new"}`:                         "?x5 4x25 0x10 ?x20 4x20",
			ofJob + `active_worker_instances{project_id="staging",job_name="loader",job_id="x"}`:  "4x80",
		}, runs{
			audit.BacklogAgeSeconds: "3600x10 3601x5 9x5 4000x10 ?x2 4000x48", audit.Backlog: "6e4x20 12e4x6 6e4x54",
			audit.Workers: "4x30 0x10 ?x20 4x20",
		}, 5)
	})
	t.Run("no Streaming Engine and no regional metrics", func(t *testing.T) {
		h := runs{audit.BacklogAgeSeconds: "9x20 4000x20 9x20", audit.Backlog: "2e5x60", audit.VCPUs: "8x20 0x10 ?x30"}
		p := named
		p.Jobs = []string{"loader", "other.job"}
		agree(t, newSet(t, DefaultLimits(), p, nil, nil), map[string]string{
			ofSubscription + "oldest_unacked_message_age" + sub + "}":           h[audit.BacklogAgeSeconds],
			ofSubscription + "num_undelivered_messages" + sub + "}":             h[audit.Backlog],
			ofJob + "current_num_vcpus" + loader + "}":                          h[audit.VCPUs],
			ofJob + `current_num_vcpus{project_id="shop",job_name="other-job"}`: "8x60",
		}, h, 4)
	})
	t.Run("queries", func(t *testing.T) {
		limits := DefaultLimits()
		limits.Workers, limits.Backlog = 2, 100
		agree(t, newSet(t, limits, google.Pipeline{}, nil, []string{
			`backlog=lag{group!="{{ .x }} ${y}: ')"} or old_lag # by partition`, "workers=ready - draining",
		}), map[string]string{
			`lag{partition="0"}`: "60x10 101x10 -1x40", `lag{partition="1"}`: "0x3 60x7 -1x50",
			`ready{pod="a"}`: "3x10 2x10 3x10 ?x30", `draining{pod="a"}`: "1x60",
		}, runs{audit.Backlog: "60x3 120x7 101x10 ?x40", audit.Workers: "2x10 1x10 2x10 ?x30"}, 3)
	})
	t.Run("awkward names", func(t *testing.T) {
		agree(t, newSet(t, DefaultLimits(), google.Pipeline{Subscription: awkward}, nil, nil),
			map[string]string{fmt.Sprintf("%snum_undelivered_messages{subscription_id=%q}", ofSubscription, awkward): "2e5x10"},
			runs{audit.Backlog: "2e5x10"}, 1)
	})
}

// Samples that come late keep their own times, so a rule always sees series that ended some minutes ago.
func TestHeavyRulesReadMetricsThatComeLate(t *testing.T) {
	const last = 60
	samples := []input{
		{ofSubscription + `oldest_unacked_message_age{project_id="shop",subscription_id="orders-sub"}`, "4000x60"},
		{ofSubscription + `num_undelivered_messages{project_id="shop",subscription_id="orders-sub"}`, "200000x60"},
		{ofJob + `active_worker_instances{project_id="shop",job_name="loader",job_id="a"}`, "0x60"},
	}
	// Google's longest delays, and three minutes for sampling and scraping.
	latest := map[subject]int{subscription: 4 + 3, job: 7 + 3}
	want := map[string][]sample{"backlog_age": {{"{}", 4000}}, "backlog_size": {{"{}", 200000}}, "workers_low": {{"{}", 0}}}
	for _, queries := range [][]string{nil, {"backlog_age_seconds=" + samples[0].Series, "backlog=" + samples[1].Series + " # all of it",
		"workers=sum(" + samples[2].Series + ")"}} {
		s := newSet(t, DefaultLimits(), named, nil, queries)
		test := unitTest{Interval: "1m", Input: samples}
		for _, r := range s.rules {
			for late := range latest[r.subject] + 1 {
				test.Queries = append(test.Queries, queryTest{fmt.Sprintf("%dm", last+late), s.expression(r), want[r.id]})
			}
			if r.comparison == absent {
				test.Queries = append(test.Queries, queryTest{fmt.Sprintf("%dm", last+17), s.expression(r), []sample{{"{}", 1}}})
			}
		}
		runPromtool(t, s, test)
	}
}
