package google

import (
	"slices"
	"strings"
)

// Label is a label of a metric's resource, which must have one of the values.
type Label struct {
	Name   string
	Values []string
}

const subscriptionResource, jobResource = "pubsub_subscription", "dataflow_job"

// ResourceType is what one of the pipeline's metrics measures: a subscription or a job.
func ResourceType(metricType string) string {
	if strings.HasPrefix(metricType, "pubsub.") {
		return subscriptionResource
	}
	return jobResource
}

// Names are those of what a metric measures, if they were given.
func (p Pipeline) Names(metricType string) []string {
	if ResourceType(metricType) == subscriptionResource {
		return strings.Fields(p.Subscription)
	}
	return p.Jobs
}

// Labels select the pipeline's series of a metric, as far as its names are known.
func (p Pipeline) Labels(metricType string) []Label {
	labels := []Label{projectLabel(p.Project), {"region", strings.Fields(p.Region)}, {"job_name", p.Jobs}}
	if ResourceType(metricType) == subscriptionResource {
		labels = []Label{projectLabel(p.SubscriptionProject), {"subscription_id", p.Names(metricType)}}
	}
	return slices.DeleteFunc(labels, func(l Label) bool { return len(l.Values) == 0 })
}

func projectLabel(project string) Label {
	if IsProjectNumber(project) {
		return Label{}
	}
	return Label{"project_id", strings.Fields(project)}
}

// MayBeSameProject is false only if two projects are known to differ. A project's number says nothing of its id.
func MayBeSameProject(a, b string) bool { return a == b || IsProjectNumber(a) != IsProjectNumber(b) }

// IsProjectNumber tells a project's number from its id, which is what metrics are labelled with.
func IsProjectNumber(project string) bool {
	return project != "" && strings.Trim(project, "0123456789") == ""
}
