package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Settings is what the APIs showed.
type Settings struct {
	// Names are those that were given, and those that the replies supplied in place of missing ones.
	Names        google.Pipeline
	Subscription *Subscription
	// SubscriptionGone means that the job names a subscription which does not exist.
	SubscriptionGone bool
	Jobs             []Job
	// Policies has an entry for each project whose policies were read.
	Policies map[string][]*monitoring.AlertPolicy
	Skipped  []audit.Skip
	Notes    []string
	// Failure is the first call that could not be finished. Its check is among the skipped.
	Failure error
}

type reader struct {
	Settings
	access google.Access
}

// Read fetches the settings. Its only errors are a wrong name and an interrupt: an API that fails hides nothing that the others show.
func Read(ctx context.Context, access google.Access, names google.Pipeline) (Settings, error) {
	r := &reader{Settings{Names: names, Policies: map[string][]*monitoring.AlertPolicy{}}, access}
	if names.Subscription != "" {
		if err := r.readSubscription(ctx); err != nil {
			return Settings{}, err
		}
	}
	if len(names.Jobs) > 0 || !r.Subscription.feedsNoJob() {
		if err := r.readDataflow(ctx); err != nil {
			return Settings{}, err
		}
	}
	if r.Names.Subscription == "" {
		r.skip(checkSubscription, r.whyNoSubscription())
	}
	r.readPolicies(ctx)
	if errors.Is(ctx.Err(), context.Canceled) {
		return Settings{}, ctx.Err()
	}
	return r.Settings, nil
}

func (s *Settings) skip(check, reason string) {
	if skip := (audit.Skip{Check: check, Reason: reason}); !slices.Contains(s.Skipped, skip) {
		s.Skipped = append(s.Skipped, skip)
	}
}

func (r *reader) fail(err error, checks ...string) {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("there was no answer in time; try again, or raise --timeout")
	}
	r.Failure = cmp.Or(r.Failure, err)
	for _, check := range checks {
		r.skip(check, strings.TrimSuffix(err.Error(), "."))
	}
}

// readSubscription returns an error only if there is no such subscription.
func (r *reader) readSubscription(ctx context.Context) error {
	progress.Step(ctx, "Read the subscription")
	subscription, err := r.access.Subscription(ctx, r.Names)
	switch {
	case err == nil:
		r.Subscription = subscriptionOf(r.Names.SubscriptionPath(), subscription)
	case fault.KindOf(err) == fault.Input:
		return err
	default:
		r.fail(err, checkSubscription)
	}
	return nil
}

// subscriptionsOfJobs lists what the jobs are seen to read, once each.
func (r *reader) subscriptionsOfJobs() []string {
	var paths []string
	for _, job := range r.Jobs {
		paths = append(paths, job.Subscriptions...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// adoptSubscription reads the subscription that the jobs name, if they name just one.
func (r *reader) adoptSubscription(ctx context.Context) {
	if paths := r.subscriptionsOfJobs(); len(paths) == 1 {
		r.Names.SubscriptionProject, r.Names.Subscription, _ = splitSubscription(paths[0])
		r.Notes = append(r.Notes, fmt.Sprintf("The subscription %s was taken from the job.", r.Names.Subscription))
		r.SubscriptionGone = r.readSubscription(ctx) != nil
		if r.SubscriptionGone {
			r.skip(checkSubscription, "it does not exist")
		}
	}
}

func (r *reader) whyNoSubscription() string {
	if paths := r.subscriptionsOfJobs(); len(paths) > 1 {
		return "the job names " + words.List(paths, 5) + "; choose one with --subscription"
	}
	return "no job was seen to name one; give --subscription"
}

func (r *reader) readPolicies(ctx context.Context) {
	progress.Step(ctx, "Read the alert policies")
	var projects []string
	if r.Names.Subscription != "" {
		projects = append(projects, r.Names.SubscriptionProject)
	}
	if len(r.Names.Jobs) > 0 {
		projects = append(projects, r.Names.Project)
	}
	for _, project := range slices.Compact(projects) {
		if policies, err := r.access.AlertPolicies(ctx, project); err != nil {
			r.fail(err, checkAlerts)
		} else {
			r.Policies[project] = policies
		}
	}
}
