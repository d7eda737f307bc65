package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file chooses one pipeline's part of a history. It never mixes those of several.

// pick keeps the series of a file that are the pipeline's.
func (f *File) pick(series []timeSeries, p google.Pipeline) ([]timeSeries, error) {
	f.HasNames = f.HasNames || slices.ContainsFunc(series, func(s timeSeries) bool { return s.isOfSubscription() || s.isOfJob() })
	series, err := pickSeries(series, "subscription_id", strings.Fields(p.Subscription), "--subscription")
	if err != nil {
		return nil, err
	}
	series, err = pickSeries(series, "job_name", p.Jobs, "--job")
	if err != nil {
		return nil, err
	}
	series = slices.DeleteFunc(series, func(s timeSeries) bool { return s.isOfJob() && !mayBeIn(s.labels["region"], p.Region) })
	series, others, err := pickProjects(series, p)
	return series, cmp.Or(err, f.noteOtherProjects(others, len(series), p))
}

// noteOtherProjects says what was left out, which is an error if it was everything.
func (f *File) noteOtherProjects(others []string, kept int, p google.Pipeline) error {
	switch {
	case len(others) == 0:
	case kept == 0:
		return fmt.Errorf("has nothing for --project %s, being of %s", p.Project, words.List(others, 10))
	default:
		f.note(fmt.Sprintf("Not read from the history %s, being another project's: %s.", f.Path, words.List(others, 5)))
	}
	return nil
}

// The pulls of any job are of neither a subscription nor a job of the pipeline, as they are what shows an overlap.
func (s timeSeries) isOfSubscription() bool {
	return s.labels["subscription_id"] != "" && s.metricType != google.PullsMetric
}

func (s timeSeries) isOfJob() bool {
	return s.labels["job_name"] != "" && s.metricType != google.PullsMetric
}

func (s timeSeries) project() string { return s.labels["project_id"] }

// mayBeIn is false if a project or a region is known not to be the one wanted.
func mayBeIn(place, wanted string) bool {
	return place == "" || wanted == "" || google.MayBeSameProject(place, wanted)
}

// pickProjects drops the subscriptions and jobs of the same name in other projects, and lists those projects.
// A job there that pulls is taken to pull from its own project's subscription.
func pickProjects(series []timeSeries, p google.Pipeline) (kept []timeSeries, others []string, err error) {
	var ofSubscriptions, ofJobs []string
	for _, s := range series {
		if s.isOfSubscription() {
			ofSubscriptions = appendOnce(ofSubscriptions, s.project())
		} else if s.isOfJob() {
			ofJobs = appendOnce(ofJobs, s.project())
		}
	}
	namesakes, err := otherProjects(ofSubscriptions, p.SubscriptionProject, p.IsNamed())
	if err != nil {
		return nil, nil, err
	}
	others, err = otherProjects(ofJobs, p.Project, p.IsNamed())
	if err != nil {
		return nil, nil, err
	}
	kept = slices.DeleteFunc(series, func(s timeSeries) bool {
		switch {
		case s.isOfSubscription():
			return slices.Contains(namesakes, s.project())
		case s.isOfJob():
			return slices.Contains(others, s.project())
		}
		return s.metricType == google.PullsMetric && s.project() != p.Project && slices.Contains(namesakes, s.project())
	})
	return kept, slices.Compact(slices.Sorted(slices.Values(slices.Concat(namesakes, others)))), nil
}

// otherProjects lists those of some distinct projects that are not the one wanted.
// Where no pipeline is named, that is only the table's, which does not rule out a history's sole project.
func otherProjects(projects []string, wanted string, named bool) (others []string, err error) {
	projects = slices.DeleteFunc(slices.Sorted(slices.Values(projects)), func(project string) bool { return project == "" })
	if !named && len(projects) == 1 {
		return nil, nil
	}
	others = slices.DeleteFunc(slices.Clone(projects), func(project string) bool { return mayBeIn(project, wanted) })
	if len(projects)-len(others) > 1 {
		return nil, fmt.Errorf("has the same name in the projects %s; pick with --project", words.List(projects, 10))
	}
	return others, nil
}

// pickSeries drops the series whose label names another subscription or job.
func pickSeries(series []timeSeries, label string, wanted []string, flag string) ([]timeSeries, error) {
	// The pulls of other jobs stay, as they are what shows an overlap.
	isNamed := func(s timeSeries) bool {
		return s.labels[label] != "" && (label != "job_name" || s.metricType != google.PullsMetric)
	}
	var names []string
	for _, s := range series {
		if isNamed(s) {
			names = appendOnce(names, s.labels[label])
		}
	}
	wanted, err := pickNames(names, wanted, flag)
	return slices.DeleteFunc(series, func(s timeSeries) bool { return isNamed(s) && !slices.Contains(wanted, s.labels[label]) }), err
}

// pickNames chooses among the subscriptions or jobs of a saved reply.
func pickNames(names, wanted []string, flag string) ([]string, error) {
	switch {
	case len(wanted) == 0 && len(names) > 1:
		return nil, fmt.Errorf("is of %s; pick with %s", words.List(names, 10), flag)
	case len(wanted) == 0:
		return names, nil
	case len(names) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(names, name) }):
		return nil, fmt.Errorf("has nothing for %s %s. %s", flag, wanted[0], words.Suggest(wanted[0], names))
	}
	return wanted, nil
}
