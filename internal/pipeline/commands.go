package pipeline

import (
	"slices"
)

func (a *auditor) updateSubscription(flags ...string) []string {
	args := []string{"gcloud", "pubsub", "subscriptions", "update", a.Names.Subscription, "--project=" + a.Names.SubscriptionProject}
	return append(args, flags...)
}

// onJob is a gcloud command on a job, which always takes its id and not its name.
func (a *auditor) onJob(verb string, job Job, flags ...string) []string {
	args := []string{"gcloud", "dataflow", "jobs", verb, job.ID, "--project=" + a.Names.Project, "--region=" + job.Region}
	return append(args, flags...)
}

func (a *auditor) createAlerts() []string {
	args := []string{"unreplay", "alerts", "--project", a.Names.Project}
	if name := a.Names.Subscription; name != "" {
		if a.Names.SubscriptionProject != a.Names.Project {
			name = a.Names.SubscriptionPath()
		}
		args = append(args, "--subscription", name)
	}
	for _, job := range slices.Compact(slices.Clone(a.Names.Jobs)) {
		args = append(args, "--job", job)
	}
	return append(args, "--format", "gcloud")
}
