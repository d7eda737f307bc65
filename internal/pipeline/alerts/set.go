package alerts

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Set is the alerts of one pipeline.
type Set struct {
	rules    []rule
	pipeline google.Pipeline
	// channels are full names.
	channels []string
	// queries replace stackdriver_exporter's metrics in Prometheus's rules.
	queries map[audit.Metric]string
}

// mostChannels is Cloud Monitoring's limit for one policy.
const mostChannels = 16

var channelName = regexp.MustCompile(`^(?:projects/([a-z0-9][a-z0-9.:-]*)/notificationChannels/)?(\d+)$`)

// New checks the alerts of a pipeline whose names, if it has any, are complete. Queries are METRIC=QUERY arguments.
func New(limits Limits, pipeline google.Pipeline, channels, queries []string) (*Set, error) {
	if err := limits.check(); err != nil {
		return nil, err
	}
	s := &Set{rules: limits.rules(), pipeline: pipeline}
	for _, project := range []string{pipeline.Project, pipeline.SubscriptionProject} {
		if google.IsProjectNumber(project) {
			return nil, fault.Inputf("%s is a project's number, and metrics are labelled with its id; give one like my-project", project)
		}
	}
	for _, channel := range channels {
		if err := s.addChannel(channel); err != nil {
			return nil, err
		}
	}
	var err error
	s.queries, err = history.Queries(queries)
	if err != nil {
		return nil, err
	}
	for _, metric := range history.Metrics() {
		if !isWhole(s.queries[metric]) {
			return nil, fault.Inputf("--prometheus-query for %s has a bracket or a quote without its pair; "+
				"put the whole METRIC=QUERY in single quotes", metric)
		}
	}
	return s, s.checkLengths()
}

func (s *Set) addChannel(channel string) error {
	switch parts := channelName.FindStringSubmatch(channel); {
	case parts == nil:
		return fault.Inputf("--notification-channel %q is not a channel's id or projects/PROJECT/notificationChannels/ID; "+
			"list them with gcloud beta monitoring channels list", channel)
	case parts[1] == "" && s.pipeline.Project == "":
		return fault.Inputf("--notification-channel %s needs --project, or its full name: projects/PROJECT/notificationChannels/%[1]s", channel)
	case parts[1] == "":
		channel = "projects/" + s.pipeline.Project + "/notificationChannels/" + channel
	}
	if !slices.Contains(s.channels, channel) {
		s.channels = append(s.channels, channel)
	}
	if len(s.channels) > mostChannels {
		return fault.Inputf("a policy takes at most %d channels; give fewer with --notification-channel", mostChannels)
	}
	return nil
}

// names are those of what a rule watches, if they were given.
func (s *Set) names(r rule) []string { return s.pipeline.Names(r.conditions[0].metricTypes[0]) }

// displayName says what a rule watches as well as what it looks for.
func (s *Set) displayName(r rule) string {
	if names := s.names(r); len(names) > 0 {
		return words.List(names, 3) + ": " + r.title()
	}
	return r.title()
}

func (s *Set) hasQuery(r rule) bool {
	return slices.ContainsFunc(r.conditions, func(c condition) bool { return s.queries[c.metric] != "" })
}

// writable lists the rules that a format has enough to write. Only gcloud and Terraform cannot use a query.
func (s *Set) writable(format Format) []rule {
	return slices.DeleteFunc(slices.Clone(s.rules), func(r rule) bool {
		return len(s.names(r)) == 0 && (format.isGoogle() || !s.hasQuery(r))
	})
}

// Check refuses a policy format that would have nothing to write.
func (s *Set) Check(format Format) error {
	switch {
	case !format.IsPolicy() || len(s.writable(format)) > 0:
		return nil
	case format == Prometheus:
		return fault.Inputf("--format prometheus needs --subscription and --job for stackdriver_exporter's metrics, " +
			"or a query for backlog_age_seconds, backlog or workers, as in --prometheus-query 'backlog=kafka_consumergroup_lag'")
	}
	return fault.Inputf("--format %s needs --subscription NAME for the backlog alerts, --job NAME for the worker alerts, or both", format)
}

// Warnings say where the alerts, written in a format, would do less than they seem to.
func (s *Set) Warnings(format Format) []string {
	written := s.writable(format)
	warnings := []string{}
	if len(written) == 0 {
		return warnings
	}
	for _, r := range s.rules {
		isWritten := slices.ContainsFunc(written, func(w rule) bool { return w.id == r.id })
		switch first := r.conditions[0]; {
		case !isWritten:
			needs := string(r.subject)
			if format == Prometheus || (len(s.queries) > 0 && !format.isGoogle()) {
				needs += " or --prometheus-query " + string(first.metric) + "=QUERY"
			}
			warnings = append(warnings, r.id+" is left out, as it needs "+needs+".")
		case r.comparison == below && first.threshold > 1 && (format.isGoogle() || s.queries[first.metric] == ""):
			warnings = append(warnings, "Only a Streaming Engine job counts its workers. For any other, "+r.id+" fires when there are none.")
		}
	}
	switch {
	case format.isGoogle() && len(s.queries) > 0:
		warnings = append(warnings, "These policies watch Cloud Monitoring's metrics, not those of --prometheus-query.")
	case format == Prometheus && len(s.channels) > 0:
		return append(warnings, "--notification-channel is for Cloud Monitoring. Route these rules in Alertmanager, by their severity label.")
	case format == Prometheus || len(s.writable(Gcloud)) == 0:
		return warnings
	}
	return append(warnings, s.policyWarnings()...)
}

func (s *Set) policyWarnings() (warnings []string) {
	p := s.pipeline
	if len(s.channels) == 0 {
		warnings = append(warnings, "These policies would notify nobody. Add --notification-channel ID.")
	}
	if p.Project == "" {
		return append(warnings, "With no --project, the policies go to the default project of gcloud or Terraform.")
	}
	for _, channel := range s.channels {
		if project := channelName.FindStringSubmatch(channel)[1]; project != p.Project && !google.IsProjectNumber(project) {
			warnings = append(warnings, channel+" is not in "+p.Project+", where the policies go, so Cloud Monitoring may refuse it.")
		}
	}
	if p.Subscription != "" && p.SubscriptionProject != p.Project {
		warnings = append(warnings, fmt.Sprintf("The policies go to %s, so the backlog alerts see nothing unless %s is in its metrics scope.",
			p.Project, p.SubscriptionProject))
	}
	return warnings
}
