package google

import (
	"cmp"
	"regexp"

	"github.com/unreplay/unreplay/internal/fault"
)

// Pipeline names what carries a table's rows. Any part may be empty.
type Pipeline struct {
	// Project holds the jobs, and SubscriptionProject the subscription.
	Project, SubscriptionProject string
	// Subscription is the short name.
	Subscription string
	// Jobs are Dataflow job names, which outlive the ids of restarts and updates.
	Jobs   []string
	Region string
	// ConsumerGroup is Kafka's. It only picks among metrics, and Google Cloud is never asked about it.
	ConsumerGroup string
}

// These are looser than Google's rules, but admit nothing that means anything in a filter, a path or a shell.
var (
	projectName      = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
	subscriptionName = regexp.MustCompile(`^[A-Za-z][\w.~+%-]*$`)
	subscriptionPath = regexp.MustCompile(`^projects/([^/]*)/subscriptions/([^/]+)$`)
	jobName          = regexp.MustCompile(`^\w[\w.-]*$`)
	regionName       = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	jobID            = regexp.MustCompile(`^\d{4}-\d\d-\d\d_\d\d_\d\d_\d\d-\d+$`)
)

// Resolve checks the names, and takes a project from a subscription's full name or else from fallback.
func (p Pipeline) Resolve(fallback string) (Pipeline, error) {
	if match := subscriptionPath.FindStringSubmatch(p.Subscription); match != nil {
		p.SubscriptionProject = match[1]
		p.Subscription = match[2]
	}
	p.Project = cmp.Or(p.Project, p.SubscriptionProject, fallback)
	p.SubscriptionProject = cmp.Or(p.SubscriptionProject, p.Project)
	for _, project := range []string{p.Project, p.SubscriptionProject} {
		if project != "" && !projectName.MatchString(project) {
			return p, fault.Inputf("%q is not a project id; give --project one like my-project", project)
		}
	}
	if p.Subscription != "" && !subscriptionName.MatchString(p.Subscription) {
		return p, fault.Inputf("--subscription %q is not a subscription's name; give NAME or projects/PROJECT/subscriptions/NAME",
			p.Subscription)
	}
	if p.Region != "" && !regionName.MatchString(p.Region) {
		return p, fault.Inputf("--region %q is not a region like us-central1", p.Region)
	}
	for _, job := range p.Jobs {
		if jobID.MatchString(job) {
			return p, fault.Inputf("--job %s is a job's id, which changes at each restart; "+
				"give its name, as gcloud dataflow jobs list shows it", job)
		} else if !jobName.MatchString(job) {
			return p, fault.Inputf("--job %q is not a Dataflow job's name", job)
		}
	}
	return p, nil
}

// IsNamed reports whether there is a subscription or a job to look for.
func (p Pipeline) IsNamed() bool { return p.Subscription != "" || len(p.Jobs) > 0 }

// SubscriptionPath is the subscription's full name.
func (p Pipeline) SubscriptionPath() string {
	return "projects/" + p.SubscriptionProject + "/subscriptions/" + p.Subscription
}
