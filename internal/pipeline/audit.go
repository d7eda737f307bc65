package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Input is all that an audit judges.
type Input struct {
	Settings
	Evidence history.Evidence
	Stated   Stated
	Now      time.Time
}

// auditor is one audit in the making.
type auditor struct {
	Input
	past     Past
	findings []audit.Finding
}

// Audit applies every rule. What could not be read is skipped, never passed.
func Audit(in Input) Result {
	if in.Stated.ExternalCalls == CallsUnknown {
		in.Stated.ExternalCalls = ""
	}
	in.Skipped = append([]audit.Skip{}, in.Skipped...)
	a := &auditor{Input: in, findings: []audit.Finding{}}
	past := pastOf(a.ownHistory())
	a.past = *cmp.Or(past, &Past{})
	a.checkFlow()
	a.checkReaders()
	a.checkRetention()
	a.checkHistory()
	alerts := a.checkAlerts()
	a.checkReplay()
	a.checkAdvisedAgainst()
	a.checkJobs()
	a.checkStated()
	// "error" sorts before "warning".
	slices.SortStableFunc(a.findings, func(x, y audit.Finding) int { return cmp.Compare(x.Severity, y.Severity) })

	result := Result{
		SchemaVersion: audit.SchemaVersion, GeneratedAt: in.Now.UTC().Truncate(time.Second), Status: audit.StatusClean,
		Project: in.Names.Project, Subscription: in.Subscription, Jobs: append([]Job{}, in.Jobs...), Stated: in.Stated, History: past,
		Alerts: alerts, Boundaries: a.boundaries(), Findings: a.findings, Skipped: a.Skipped, Notes: slices.Concat(in.Notes, in.Evidence.Notes),
	}
	if failure := in.Unfinished(); failure != nil {
		result.Status, result.Error = audit.StatusFailed, failure.Error()
	} else if len(a.findings) > 0 {
		result.Status = audit.StatusFindings
	}
	return result
}

// Unfinished is the first read that failed, or nil.
func (in Input) Unfinished() error { return cmp.Or(in.Failure, in.Evidence.Failure()) }

// add takes the arguments of the command that the advice leads to, if it leads to one.
func (a *auditor) add(severity audit.Severity, code, message, advice string, args []string) {
	f := audit.Finding{Code: code, Severity: severity, Message: message, Advice: advice, Args: args}
	f.NextStep, f.Command = words.NextStep(advice, args)
	a.findings = append(a.findings, f)
}

func (a *auditor) addError(code, message, advice string, args ...string) {
	a.add(audit.SeverityError, code, message, advice, args)
}

func (a *auditor) addWarning(code, message, advice string, args ...string) {
	a.add(audit.SeverityWarning, code, message, advice, args)
}

// readsAnother reports whether a job is seen to read subscriptions, and not this one.
func (a *auditor) readsAnother(job Job) bool {
	return a.Names.Subscription != "" && len(job.Subscriptions) > 0 && !job.reads(a.Names.SubscriptionPath())
}

// ownJobs are the jobs that belong to the subscription: on the user's word, unless they show otherwise.
func (a *auditor) ownJobs() []Job { return slices.DeleteFunc(slices.Clone(a.Jobs), a.readsAnother) }

// readers are the jobs that take messages now. One that is draining, or waiting to replace another, takes none.
func (a *auditor) readers() []Job {
	return slices.DeleteFunc(a.ownJobs(), func(job Job) bool { return job.State != stateRunning || job.Batch })
}

// ownHistory leaves out the readings of named jobs that do not drain the subscription, whose idleness is no stall:
// batch jobs, those that read something else, and those that another has replaced.
func (a *auditor) ownHistory() audit.History {
	drains := func(job Job) bool {
		return job.Named && !job.Batch && (job.State == stateRunning || len(a.readers()) == 0)
	}
	if len(a.Jobs) == 0 || !a.Jobs[0].Named || slices.ContainsFunc(a.ownJobs(), drains) {
		return a.Evidence.History
	}
	own := maps.Clone(a.Evidence.History)
	for _, metric := range []audit.Metric{audit.Workers, audit.VCPUs, audit.Jobs} {
		delete(own, metric)
	}
	return own
}

// isCurrent reports whether an episode reaches the newest readings that there can be.
func (a *auditor) isCurrent(e audit.Episode) bool { return a.Now.Sub(e.To) <= metricDelay }
