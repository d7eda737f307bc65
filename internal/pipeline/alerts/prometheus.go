package alerts

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/ui/words"
)

type ruleGroup struct {
	Name  string         `yaml:"name"`
	Rules []alertingRule `yaml:"rules"`
}

type alertingRule struct {
	Alert       string            `yaml:"alert"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:"for"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}

func (s *Set) writePrometheus(w io.Writer) error {
	group := ruleGroup{Name: "unreplay"}
	for _, r := range s.writable(Prometheus) {
		written := alertingRule{
			Alert: alertName(r), Expr: s.expression(r), For: model.Duration(r.wait).String(),
			Labels:      map[string]string{"severity": r.severity},
			Annotations: map[string]string{"summary": literal(s.displayName(r)), "description": r.advice()},
		}
		// The expression drops every label, and Alertmanager would take two pipelines' alerts for one.
		var watched []string
		for _, c := range r.conditions {
			if query := s.queries[c.metric]; query != "" {
				watched = append(watched, query)
			}
		}
		if watched == nil {
			watched = s.names(r)
		}
		written.Labels["watches"] = literal(strings.Join(watched, ", "))
		if project := s.pipeline.Project; project != "" {
			written.Labels["project"] = literal(project)
		}
		group.Rules = append(group.Rules, written)
	}
	if _, err := io.WriteString(w, "# Alerting rules for Prometheus. Written by unreplay alerts.\n"); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string][]ruleGroup{"groups": {group}}); err != nil {
		return err
	}
	return encoder.Close()
}

// alertName spells backlog_age as PipelineBacklogAge.
func alertName(r rule) string {
	name := "Pipeline"
	for word := range strings.SplitSeq(r.id, "_") {
		name += words.Capital(word)
	}
	return name
}

// literal keeps a label or an annotation, both of which are templates, from being run.
func literal(text string) string { return openingBraces.ReplaceAllString(text, `{{ "$0" }}`) }

var openingBraces = regexp.MustCompile(`\{\{+`)

// expression is a rule in PromQL, or "" if it has nothing to watch.
func (s *Set) expression(r rule) string {
	var terms []string
	for _, c := range r.conditions {
		switch reading := s.reading(r, c); {
		case reading == "":
		case r.comparison == above:
			terms = append(terms, reading+" > "+number(c.threshold))
		case r.comparison == below:
			terms = append(terms, reading+" < "+number(c.threshold))
		default:
			terms = append(terms, "absent("+reading+")")
		}
	}
	if r.comparison == absent {
		return strings.Join(terms, " and ")
	}
	return strings.Join(terms, " or ")
}

// reading is one series with no labels, in a form that binds tighter than any operator, or "".
func (s *Set) reading(r rule, c condition) string {
	if query := strings.TrimSpace(s.queries[c.metric]); query != "" {
		if strings.Contains(query, "#") {
			query += "\n" // It may end in a comment.
		}
		if readsLateSamples(query) {
			query = fmt.Sprintf("last_over_time((%s)[1m:1m] offset %s)", query, model.Duration(r.subject.lateness()))
		}
		// As in a history, several series are combined, and NaN or an exporter's -1 is unknown.
		return fmt.Sprintf("%s((%s) >= 0)", c.combine, query)
	}
	if s.hasQuery(r) || len(s.names(r)) == 0 {
		return ""
	}
	var choices []string
	for _, metricType := range c.metricTypes {
		// The inner max counts a part once when two exporters report it.
		selector := history.ExportedSelector(metricType, s.pipeline) + " offset " + model.Duration(r.subject.lateness()).String()
		choices = append(choices, fmt.Sprintf("%s(max by (%s) (%s))", c.combine, c.part, selector))
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return "(" + strings.Join(choices, " or ") + ")"
}

// lateness is how far back a rule reads the exporter's metrics. Their samples keep Google's times and come up to 4 minutes late,
// or 7 for a job, while a query finds none that is over 5 minutes old. An offset, unlike a window, holds no reading for longer.
func (s subject) lateness() time.Duration {
	if s == job {
		return 10 * time.Minute
	}
	return 5 * time.Minute
}

var looksBack = regexp.MustCompile(`(?i)\boffset\b|\[`)

// readsLateSamples reports whether a query is of the exporter's metrics, with no offset or window of its own.
func readsLateSamples(query string) bool {
	return strings.Contains(query, history.ExportedPrefix) && !looksBack.MatchString(stringOrComment.ReplaceAllString(query, ""))
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`|#.*")

// isWhole reports whether a query closes its brackets and quotes, so that it stays inside the expression built around it.
func isWhole(query string) bool {
	var closers []byte
	for _, char := range []byte(stringOrComment.ReplaceAllString(query, "")) {
		if i := strings.IndexByte("([{", char); i >= 0 {
			closers = append(closers, ")]}"[i])
		} else if last := len(closers) - 1; last >= 0 && closers[last] == char {
			closers = closers[:last]
		} else if strings.IndexByte(")]}\"'`", char) >= 0 {
			return false
		}
	}
	return len(closers) == 0 && utf8.ValidString(query)
}
