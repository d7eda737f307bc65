package alerts

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	monitoring "google.golang.org/api/monitoring/v3"
)

// terraformResource is laid out as terraform fmt leaves it.
const terraformResource = `
resource "google_monitoring_alert_policy" "{{.Resource}}" {
{{- with .Project}}
  project               = {{quote .}}
{{- end}}
  display_name          = {{quote .DisplayName}}
  combiner              = {{quote .Combiner}}
  severity              = {{quote .Severity}}
  notification_channels = [{{.Channels}}]
  user_labels           = { unreplay = {{quote .UserLabels.unreplay}} }
{{range .Conditions}}
  conditions {
    display_name = {{quote .DisplayName}}
{{with .ConditionAbsent}}
    condition_absent {
      filter   = {{quote .Filter}}
      duration = {{quote .Duration}}
{{template "aggregations" index .Aggregations 0}}
    }
{{- else with .ConditionThreshold}}
    condition_threshold {
      filter                  = {{quote .Filter}}
      duration                = {{quote .Duration}}
      comparison              = {{quote .Comparison}}
      threshold_value         = {{number .ThresholdValue}}
      evaluation_missing_data = {{quote .EvaluationMissingData}}
{{template "aggregations" index .Aggregations 0}}
    }
{{- end}}
  }
{{end}}
  documentation {
    content   = {{quote .Documentation.Content}}
    mime_type = {{quote .Documentation.MimeType}}
  }
}
{{define "aggregations"}}
      aggregations {
        alignment_period     = {{quote .AlignmentPeriod}}
        per_series_aligner   = {{quote .PerSeriesAligner}}
        cross_series_reducer = {{quote .CrossSeriesReducer}}
      }
{{- end}}`

var (
	terraform       = template.Must(template.New("").Funcs(template.FuncMap{"quote": hclString, "number": number}).Parse(terraformResource))
	notInIdentifier = regexp.MustCompile(`[^\w-]`)
)

// writeTerraform writes the policies as resources, named for what they watch so that pipelines can share a module.
func (s *Set) writeTerraform(w io.Writer) error {
	type resource struct {
		*monitoring.AlertPolicy
		Resource, Project, Channels string
	}
	text := bytes.NewBufferString("# Alert policies for Cloud Monitoring. Written by unreplay alerts.\n")
	for _, r := range s.writable(Terraform) {
		name := r.id + "_" + notInIdentifier.ReplaceAllString(strings.Join(s.names(r), "_"), "_")
		if err := terraform.Execute(text, resource{s.policy(r), name, s.pipeline.Project, joinQuoted(s.channels, hclString, ", ")}); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(w)
	return err
}

// hclString quotes printable text, in which HCL would otherwise expand ${ and %{.
func hclString(text string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(strconv.Quote(text))
}
