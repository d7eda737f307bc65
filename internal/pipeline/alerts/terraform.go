package alerts

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	monitoring "google.golang.org/api/monitoring/v3"
)

var notInIdentifier = regexp.MustCompile(`[^\w-]`)

// writeTerraform writes the policies as resources, named for what they watch so that pipelines can share a module.
func (s *Set) writeTerraform(w io.Writer) error {
	text := "# Alert policies for Cloud Monitoring. Written by unreplay alerts.\n"
	for _, r := range s.writable(Terraform) {
		policy := s.policy(r)
		name := r.id + "_" + notInIdentifier.ReplaceAllString(strings.Join(s.names(r), "_"), "_")
		resource := block{header: fmt.Sprintf(`resource "google_monitoring_alert_policy" %q`, name)}
		if s.pipeline.Project != "" {
			resource.setText("project", s.pipeline.Project)
		}
		resource.setText("display_name", policy.DisplayName)
		resource.setText("combiner", policy.Combiner)
		resource.setText("severity", policy.Severity)
		resource.set("notification_channels", "["+joinQuoted(policy.NotificationChannels, hclString, ", ")+"]")
		resource.set("user_labels", "{ unreplay = "+hclString(policy.UserLabels["unreplay"])+" }")
		for _, c := range policy.Conditions {
			conditions := resource.add("conditions")
			conditions.setText("display_name", c.DisplayName)
			addCondition(conditions, c)
		}
		documentation := resource.add("documentation")
		documentation.setText("content", policy.Documentation.Content)
		documentation.setText("mime_type", policy.Documentation.MimeType)
		text += "\n" + resource.text("")
	}
	_, err := io.WriteString(w, text)
	return err
}

func addCondition(parent *block, c *monitoring.Condition) {
	if absence := c.ConditionAbsent; absence != nil {
		parent.add("condition_absent").watch(absence.Filter, absence.Duration, absence.Aggregations[0])
		return
	}
	threshold := c.ConditionThreshold
	b := parent.add("condition_threshold")
	b.watch(threshold.Filter, threshold.Duration, threshold.Aggregations[0])
	b.setText("comparison", threshold.Comparison)
	b.set("threshold_value", number(threshold.ThresholdValue))
	b.setText("evaluation_missing_data", threshold.EvaluationMissingData)
}

// watch sets what both kinds of condition have.
func (b *block) watch(filter, duration string, a *monitoring.Aggregation) {
	b.setText("filter", filter)
	b.setText("duration", duration)
	inner := b.add("aggregations")
	inner.setText("alignment_period", a.AlignmentPeriod)
	inner.setText("per_series_aligner", a.PerSeriesAligner)
	inner.setText("cross_series_reducer", a.CrossSeriesReducer)
}

// block is a block of HCL.
type block struct {
	header     string
	attributes [][2]string
	blocks     []*block
}

func (b *block) set(name, expression string) {
	b.attributes = append(b.attributes, [2]string{name, expression})
}

func (b *block) setText(name, text string) { b.set(name, hclString(text)) }

func (b *block) add(header string) *block {
	b.blocks = append(b.blocks, &block{header: header})
	return b.blocks[len(b.blocks)-1]
}

// text lays the block out as terraform fmt does.
func (b *block) text(indent string) string {
	width := 0
	for _, attribute := range b.attributes {
		width = max(width, len(attribute[0]))
	}
	text := indent + b.header + " {\n"
	for _, attribute := range b.attributes {
		text += fmt.Sprintf("%s  %-*s = %s\n", indent, width, attribute[0], attribute[1])
	}
	for _, inner := range b.blocks {
		text += "\n" + inner.text(indent+"  ")
	}
	return text + indent + "}\n"
}

// hclString quotes printable text, in which HCL would otherwise expand ${ and %{.
func hclString(text string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(strconv.Quote(text))
}
