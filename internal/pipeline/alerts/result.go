package alerts

import (
	"io"
	"time"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
)

// Format is a way to write the alerts.
type Format string

// The first three formats describe the alerts, and the others install them.
const (
	Table      Format = "table"
	JSON       Format = "json"
	Markdown   Format = "markdown"
	Gcloud     Format = "gcloud"
	Terraform  Format = "terraform"
	Prometheus Format = "prometheus"
)

// IsPolicy reports whether the format is another program's input, with no room for warnings or a replay.
func (f Format) IsPolicy() bool { return f.isGoogle() || f == Prometheus }

func (f Format) isGoogle() bool { return f == Gcloud || f == Terraform }

// Result is a set of alerts, with what is said of it.
type Result struct {
	*Set
	// Replay is nil if no history was given.
	Replay *Replay
	// Now is the present, in the zone that times are shown in.
	Now time.Time
	// Flags give a suggested command the same names and limits.
	Flags []string
}

// Write writes the result in a format that has passed Check.
func (r Result) Write(w io.Writer, format Format, style layout.Style) error {
	switch format {
	case Gcloud:
		return r.writeGcloud(w)
	case Terraform:
		return r.writeTerraform(w)
	case Prometheus:
		return r.writePrometheus(w)
	}
	return layout.Write(w, string(format), style, r.document(), r.screen, r.page)
}

// schemaVersion changes only if a field is removed or changes its meaning.
const schemaVersion = 1

type document struct {
	SchemaVersion int                       `json:"schema_version"`
	GeneratedAt   time.Time                 `json:"generated_at"`
	TZ            string                    `json:"tz"`
	Rules         []ruleDocument            `json:"rules"`
	Policies      []*monitoring.AlertPolicy `json:"policies"`
	Warnings      []string                  `json:"warnings"`
	Replay        *Replay                   `json:"replay"`
}

type ruleDocument struct {
	ID         string       `json:"id"`
	Title      string       `json:"title"`
	Severity   string       `json:"severity"`
	Metric     audit.Metric `json:"metric"`
	Comparison comparison   `json:"comparison"`
	Threshold  *float64     `json:"threshold"`
	ForSeconds float64      `json:"for_seconds"`
	PromQL     string       `json:"promql,omitempty"`
	// Needs is the flag without which the rule has no policy.
	Needs subject `json:"needs,omitempty"`
}

func (r Result) document() document {
	d := document{SchemaVersion: schemaVersion, GeneratedAt: r.Now.UTC().Truncate(time.Second), TZ: r.Now.Location().String(),
		Policies: r.policies(), Warnings: r.Warnings(JSON), Replay: r.Replay}
	for _, rule := range r.rules {
		first := rule.conditions[0]
		written := ruleDocument{ID: rule.id, Title: rule.title(), Severity: rule.severity, Metric: first.metric,
			Comparison: rule.comparison, ForSeconds: rule.wait.Seconds(), PromQL: r.expression(rule)}
		if rule.comparison != absent {
			written.Threshold = &first.threshold
		}
		if len(r.names(rule)) == 0 {
			written.Needs = rule.subject
		}
		d.Rules = append(d.Rules, written)
	}
	return d
}
