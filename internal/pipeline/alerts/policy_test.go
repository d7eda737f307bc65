package alerts

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// fakeGcloud keeps each call's arguments and policy. It reads its input, as a prompt would.
const fakeGcloud = `#!/bin/sh
cat >/dev/null
echo "$*" >>"$KEPT/calls"
for argument; do
  case $argument in --policy-from-file=*) cp "${argument#*=}" "$KEPT/$(grep -c '' "$KEPT/calls").json" ;; esac
done
exit "$STATUS"
`

// runScript pipes the script to sh, and returns gcloud's calls and the policies that it was given.
func runScript(t *testing.T, s *Set, status int) (calls []string, policies []*monitoring.AlertPolicy) {
	t.Helper()
	kept, temporary := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(kept, "gcloud"), []byte(fakeGcloud), 0o700); err != nil {
		t.Fatal(err)
	}
	sh := exec.CommandContext(t.Context(), testenv.Program(t, "sh"))
	sh.Stdin, sh.Dir = strings.NewReader(written(t, s, Gcloud)), kept
	sh.Env = []string{"PATH=" + kept + ":" + os.Getenv("PATH"), "KEPT=" + kept, "TMPDIR=" + temporary, "STATUS=" + strconv.Itoa(status)}
	if out, _ := sh.CombinedOutput(); sh.ProcessState.ExitCode() != status || len(out) > 0 {
		t.Fatalf("the script exited %d, want %d: %s", sh.ProcessState.ExitCode(), status, out)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the script left %v behind", left)
	}
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join(kept, name))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	calls = strings.Split(strings.TrimSpace(string(read("calls"))), "\n")
	for i := range calls {
		policies = append(policies, decodeStrictly(t, read(fmt.Sprintf("%d.json", i+1))))
	}
	return calls, policies
}

// decodeStrictly compares a round trip, as DisallowUnknownFields does not reach into a type that decodes itself.
func decodeStrictly(t *testing.T, text []byte) *monitoring.AlertPolicy {
	t.Helper()
	var policy monitoring.AlertPolicy
	var given, kept map[string]any
	if err := json.Unmarshal(text, &policy); err != nil {
		t.Fatal(err)
	}
	again, _ := json.Marshal(policy)
	if json.Unmarshal(text, &given) != nil || json.Unmarshal(again, &kept) != nil || !reflect.DeepEqual(given, kept) {
		t.Fatalf("AlertPolicy does not hold all of %s", text)
	}
	return &policy
}

var validFilter = regexp.MustCompile(`^resource\.type = "(pubsub_subscription|dataflow_job)"` +
	`( AND resource\.labels\.\w+ = \S.*)+ AND metric\.type = "\w+\.googleapis\.com/(.+)"$`)

// outline checks a policy against Cloud Monitoring's documented rules, and returns a line for each condition.
func outline(t *testing.T, p *monitoring.AlertPolicy) (lines []string) {
	t.Helper()
	if p.DisplayName == "" || p.Combiner != "OR" || len(p.Conditions) < 1 || len(p.Conditions) > 6 ||
		p.Documentation.MimeType != "text/markdown" ||
		!slices.Contains([]string{"CRITICAL", "ERROR", "WARNING"}, p.Severity) {
		t.Errorf("%+v is incomplete", p)
	}
	for _, c := range p.Conditions {
		if c.DisplayName == "" || (c.ConditionAbsent == nil) == (c.ConditionThreshold == nil) {
			t.Fatalf("%+v needs a name and one kind", c)
		}
		threshold, least := c.ConditionThreshold, time.Minute
		if a := c.ConditionAbsent; a != nil {
			threshold = &monitoring.MetricThreshold{Filter: a.Filter, Duration: a.Duration, Aggregations: a.Aggregations, Comparison: "absent"}
			least = 2 * time.Minute
		} else if threshold.EvaluationMissingData != "EVALUATION_MISSING_DATA_INACTIVE" {
			t.Errorf("missing data is %s", threshold.EvaluationMissingData)
		}
		seconds, err := strconv.Atoi(strings.TrimSuffix(threshold.Duration, "s"))
		if err != nil || seconds%60 != 0 || seconds < int(least.Seconds()) || seconds > 84_600 {
			t.Errorf("the duration %s is not allowed", threshold.Duration)
		}
		filter, a := validFilter.FindStringSubmatch(threshold.Filter), threshold.Aggregations[0]
		if filter == nil || a.AlignmentPeriod != "60s" || a.PerSeriesAligner != "ALIGN_MAX" || len(a.GroupByFields) > 0 {
			t.Fatalf("%s with %+v is not one series of one metric", threshold.Filter, a)
		}
		lines = append(lines, fmt.Sprintln(filter[1], filter[3], a.CrossSeriesReducer, threshold.Comparison, threshold.ThresholdValue,
			threshold.Duration))
	}
	return lines
}

func TestGcloudScriptCreatesEachPolicy(t *testing.T) {
	calls, policies := runScript(t, newSet(t, DefaultLimits(), named, []string{"7", "projects/shop/notificationChannels/7", "8"}, nil), 0)
	got := "\n"
	for i, policy := range policies {
		if !strings.HasPrefix(calls[i], "monitoring policies create --project=shop --policy-from-file=") {
			t.Errorf("gcloud %s", calls[i])
		}
		want := []string{"projects/shop/notificationChannels/7", "projects/shop/notificationChannels/8"}
		if !slices.Equal(policy.NotificationChannels, want) {
			t.Errorf("%s notifies %v", policy.DisplayName, policy.NotificationChannels)
		}
		got += policy.DisplayName + "\n" + strings.Join(outline(t, policy), "")
	}
	const want = `
orders-sub: backlog age over 1 h for 5 min
pubsub_subscription subscription/oldest_unacked_message_age_by_region REDUCE_MAX COMPARISON_GT 3600 300s
orders-sub: backlog over 100,000 for 5 min
pubsub_subscription subscription/num_unacked_messages_by_region REDUCE_SUM COMPARISON_GT 100000 300s
loader: workers below 1 for 5 min
dataflow_job job/active_worker_instances REDUCE_SUM COMPARISON_LT 1 300s
dataflow_job job/current_num_vcpus REDUCE_SUM COMPARISON_LT 1 300s
loader: no data on workers for 10 min
dataflow_job job/active_worker_instances REDUCE_SUM absent 0 600s
dataflow_job job/current_num_vcpus REDUCE_SUM absent 0 600s
`
	if got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestGcloudScriptStopsAtARefusal(t *testing.T) {
	if calls, _ := runScript(t, newSet(t, DefaultLimits(), named, nil, nil), 1); len(calls) != 1 {
		t.Errorf("it went on to make %d calls", len(calls))
	}
}

func TestFilters(t *testing.T) {
	policies := newSet(t, DefaultLimits(), google.Pipeline{Project: "shop", SubscriptionProject: "bus", Subscription: "s",
		Jobs: []string{"blue", "green"}, Region: "us-east1"}, nil, nil).policies()
	for i, want := range map[int]string{
		0: `"pubsub_subscription" AND resource.labels.project_id = "bus" AND resource.labels.subscription_id = "s" AND metric`,
		2: `"dataflow_job" AND resource.labels.project_id = "shop" AND resource.labels.region = "us-east1" ` +
			`AND resource.labels.job_name = one_of("blue", "green") AND metric`,
	} {
		if got := policies[i].Conditions[0].ConditionThreshold.Filter; !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// These follow the provider's documentation of google_monitoring_alert_policy. Anything else in a block is an error.
// Their field names are the API's, so that JSON can carry them over.
type (
	tfPolicy struct {
		Type                 string            `hcl:"type,label"`
		Resource             string            `hcl:"name,label"`
		Project              string            `hcl:"project,optional"`
		DisplayName          string            `hcl:"display_name"`
		Combiner             string            `hcl:"combiner"`
		Severity             string            `hcl:"severity,optional"`
		NotificationChannels []string          `hcl:"notification_channels,optional" json:",omitempty"`
		UserLabels           map[string]string `hcl:"user_labels,optional"`
		Conditions           []struct {
			DisplayName        string `hcl:"display_name"`
			ConditionThreshold *struct {
				Filter                string          `hcl:"filter,optional"`
				Duration              string          `hcl:"duration"`
				Comparison            string          `hcl:"comparison"`
				ThresholdValue        float64         `hcl:"threshold_value,optional"`
				EvaluationMissingData string          `hcl:"evaluation_missing_data,optional"`
				Aggregations          []tfAggregation `hcl:"aggregations,block"`
			} `hcl:"condition_threshold,block"`
			ConditionAbsent *struct {
				Filter       string          `hcl:"filter,optional"`
				Duration     string          `hcl:"duration"`
				Aggregations []tfAggregation `hcl:"aggregations,block"`
			} `hcl:"condition_absent,block"`
		} `hcl:"conditions,block"`
		Documentation *struct {
			Content  string `hcl:"content,optional"`
			MimeType string `hcl:"mime_type,optional"`
		} `hcl:"documentation,block"`
	}
	tfAggregation struct {
		AlignmentPeriod    string `hcl:"alignment_period,optional"`
		PerSeriesAligner   string `hcl:"per_series_aligner,optional"`
		CrossSeriesReducer string `hcl:"cross_series_reducer,optional"`
	}
)

func TestEveryFormatHoldsTheSamePolicies(t *testing.T) {
	limits := Limits{Age: 90 * time.Second, Backlog: 25_000_000, Workers: 3, AgeFor: time.Minute, BacklogFor: time.Hour,
		WorkersFor: 7 * time.Minute, AbsentFor: longestWait}
	for name, s := range map[string]*Set{
		"named":      newSet(t, limits, named, []string{"7", "8"}, nil),
		"no project": newSet(t, DefaultLimits(), google.Pipeline{Subscription: "a.b~c%d"}, nil, nil),
		"awkward": newSet(t, DefaultLimits(),
			google.Pipeline{Project: awkward, Subscription: awkward, Jobs: []string{awkward, "b"}}, nil, nil),
	} {
		t.Run(name, func(t *testing.T) {
			_, created := runScript(t, s, 0)
			var document struct{ Policies []json.RawMessage }
			if err := json.Unmarshal([]byte(written(t, s, JSON)), &document); err != nil {
				t.Fatal(err)
			}
			text := written(t, s, Terraform)
			file, problems := hclsyntax.ParseConfig([]byte(text), "alerts.tf", hcl.InitialPos)
			var module struct {
				Resources []tfPolicy `hcl:"resource,block"`
			}
			problems = problems.Extend(gohcl.DecodeBody(file.Body, nil, &module))
			if problems.HasErrors() {
				t.Fatalf("%v in\n%s", problems, text)
			}
			if tidy := string(hclwrite.Format([]byte(text))); tidy != text {
				t.Errorf("terraform fmt would change it to\n%s", tidy)
			}
			if len(module.Resources) != len(created) || len(document.Policies) != len(created) ||
				!strings.HasPrefix(created[0].DisplayName, s.pipeline.Subscription+": ") {
				t.Fatalf("%d resources and %d in JSON for %d policies, from %s", len(module.Resources), len(document.Policies), len(created),
					created[0].DisplayName)
			}
			seen := map[string]bool{}
			for i, resource := range module.Resources {
				if resource.Type != "google_monitoring_alert_policy" || !hclsyntax.ValidIdentifier(resource.Resource) ||
					seen[resource.Resource] || resource.Project != s.pipeline.Project {
					t.Errorf("resource %q %q in project %q", resource.Type, resource.Resource, resource.Project)
				}
				seen[resource.Resource] = true
				outline(t, created[i])
				var fromTerraform monitoring.AlertPolicy
				carried, _ := json.Marshal(resource)
				if err := json.Unmarshal(carried, &fromTerraform); err != nil || !reflect.DeepEqual(&fromTerraform, created[i]) {
					t.Errorf("Terraform has %s, which is not gcloud's policy (%v)", carried, err)
				}
				if !reflect.DeepEqual(decodeStrictly(t, document.Policies[i]), created[i]) {
					t.Errorf("JSON has %s, which is not gcloud's policy", document.Policies[i])
				}
			}
		})
	}
}
