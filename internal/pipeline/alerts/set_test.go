package alerts

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/layout"
)

var named = google.Pipeline{Project: "shop", SubscriptionProject: "shop", Subscription: "orders-sub", Jobs: []string{"loader"}}

// awkward means something in HCL, a shell, YAML and a template. The command refuses such names, but the writers do not rely on that.
const awkward = "a${b}%{c}$(d)`e`'\"\\{{{.f}}#:<g>"

func newSet(t *testing.T, limits Limits, pipeline google.Pipeline, channels, queries []string) *Set {
	t.Helper()
	s, err := New(limits, pipeline, channels, queries)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func written(t *testing.T, s *Set, format Format) string {
	t.Helper()
	var text strings.Builder
	if err := (Result{Set: s}).Write(&text, format, layout.Style{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestNewRefuses(t *testing.T) {
	type request struct {
		Limits
		google.Pipeline
		channels, queries []string
	}
	for _, c := range []struct {
		want   string
		change func(*request)
	}{
		{"--age-for must be whole minutes", func(r *request) { r.AgeFor = 90 * time.Second }},
		{"--backlog-for must be whole minutes", func(r *request) { r.BacklogFor = 0 }},
		{"--workers-for must be whole minutes", func(r *request) { r.WorkersFor = 48 * time.Hour }},
		{"--absent-for must be whole minutes from 2 min", func(r *request) { r.AbsentFor = time.Minute }},
		{"to 23 h 30 min", func(r *request) { r.AbsentFor = 23*time.Hour + 31*time.Minute }},
		{"--max-age must be whole seconds", func(r *request) { r.Age = 1500 * time.Millisecond }},
		{"--max-backlog", func(r *request) { r.Backlog = -1 }},
		{"could never fire", func(r *request) { r.Workers = 0 }},
		{"project's number", func(r *request) { r.Project = "123456" }},
		{"--job names is too long", func(r *request) { r.Jobs = slices.Repeat([]string{strings.Repeat("j", 60)}, 40) }},
		{"is not a channel's id", func(r *request) { r.channels = []string{"oncall@example.com"} }},
		{"needs --project", func(r *request) { r.Project, r.channels = "", []string{"12"} }},
		{"at most 16 channels", func(r *request) {
			for i := range 17 {
				r.channels = append(r.channels, strconv.Itoa(i))
			}
		}},
		{"must be METRIC=QUERY", func(r *request) { r.queries = []string{"lag"} }},
		{"without its pair", func(r *request) { r.queries = []string{"backlog=sum(lag"} }},
		{"without its pair", func(r *request) { r.queries = []string{"backlog=a) or (b"} }},
		{"without its pair", func(r *request) { r.queries = []string{`backlog=lag{group="a}`} }},
	} {
		r := request{Limits: DefaultLimits(), Pipeline: named}
		c.change(&r)
		_, err := New(r.Limits, r.Pipeline, r.channels, r.queries)
		if fault.KindOf(err) != fault.Input || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want bad input that says %q", err, c.want)
		}
	}
}

func TestWarnings(t *testing.T) {
	twoWorkers, elsewhere := DefaultLimits(), named
	twoWorkers.Workers, elsewhere.SubscriptionProject = 2, "bus"
	channel, lag := []string{"7"}, []string{"backlog=lag"}
	for _, c := range []struct {
		set    *Set
		format Format
		want   []string
	}{
		{newSet(t, DefaultLimits(), named, channel, nil), Gcloud, nil},
		{newSet(t, DefaultLimits(), named, nil, nil), Prometheus, nil},
		{newSet(t, DefaultLimits(), google.Pipeline{}, nil, nil), Table, nil},
		{newSet(t, DefaultLimits(), named, nil, nil), Terraform, []string{"notify nobody"}},
		{newSet(t, DefaultLimits(), named, channel, nil), Prometheus, []string{"Alertmanager"}},
		{newSet(t, DefaultLimits(), named, channel, lag), Gcloud, []string{"not those of --prometheus-query"}},
		{newSet(t, twoWorkers, named, channel, nil), Gcloud, []string{"Streaming Engine"}},
		{newSet(t, DefaultLimits(), elsewhere, channel, nil), Gcloud, []string{"unless bus is in its metrics scope"}},
		{newSet(t, DefaultLimits(), named, []string{"projects/ops/notificationChannels/7"}, nil), Gcloud, []string{"is not in shop"}},
		{newSet(t, DefaultLimits(), google.Pipeline{Jobs: named.Jobs}, nil, nil), Gcloud,
			[]string{"backlog_age is left out, as it needs --subscription.", "backlog_size is left out", "notify nobody", "default project"}},
		{newSet(t, DefaultLimits(), google.Pipeline{}, nil, lag), Table,
			[]string{"--prometheus-query backlog_age_seconds=QUERY", "workers_low is left out", "workers_absent is left out"}},
	} {
		if got := c.set.Warnings(c.format); !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%s warns %q, want %q", c.format, got, c.want)
		}
	}
}
