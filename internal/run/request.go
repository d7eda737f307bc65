package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/spec"
)

// request checks the settings and reads the history's files, before anything slow is begun.
// With an error, it has a name only if the source was found.
func (j *Job) request() (request collect.Request, past *historySources, err error) {
	now, err := j.Clock()
	if err != nil {
		return request, nil, err
	}
	if err := j.Check(); err != nil {
		return request, nil, err
	}
	in := &request.Input
	in.Range, err = j.Days(audit.DateOf(now))
	if err != nil {
		return request, nil, err
	}
	location, err := j.locate()
	if err != nil {
		return request, nil, err
	}
	in.Name = cmp.Or(j.Name, location.Name)
	in.CleanedFile = location.CleanedFile
	in.Hints.PlanFile = safefile.FreeName(convention.SuggestedPlanFile)
	in.Origin = j.Origin
	in.KeyIsGuess = j.Confidence == audit.ConfidenceLow
	in.Rule = j.Rule
	in.Rule.TZ = now.Location().String()
	if arrival := j.Rule.ArrivalColumn; arrival != "" && !slices.Contains(j.Rule.DeliveryColumns, arrival) {
		in.Rule.DeliveryColumns = slices.Concat(j.Rule.DeliveryColumns, []string{arrival})
	}

	past, err = j.findHistory(location.Project, now)
	if err != nil {
		return request, nil, err
	}
	if err := past.checkUsed(); err != nil {
		return request, nil, err
	}
	in.HistoryFlags = past.flags
	in.Retention = j.History.Retention
	in.Flags = j.runFlags(past.isLive() || location.Project != "" || j.otherIsBilled())
	if len(past.sources) > 0 {
		request.AddHistory = past.addTo
	}

	request.Options = audit.Options{Checks: j.Checks(), Now: now, Baseline: j.Baseline, ExpectedDailyRows: j.ExpectedDailyRows}
	request.Options.MaxAge = j.MaxAge
	request.Options.Watched = j.Command == spec.Scan || (j.ConfigPath != "" && j.Command != spec.Plan && j.Command != spec.Init)
	request.ChangedIfKnown = j.ChangedIfKnown
	request.Thrifty = j.Command != spec.Plan
	request.CostAgreed = j.MaxBytesBilled > 0
	request.AllowedLateness = j.AllowedLateness
	request.Samples = j.Samples
	request.Needs = j.needs(in.Range)
	request.DefaultRange = j.defaultRange(audit.DateOf(now))
	request.ChangedSince, err = j.Since(now)
	return request, past, err
}

func (j *Job) needs(days audit.Range) collect.Needs {
	volumeOnly := j.Checks() == audit.VolumeOnly
	needsChanges := j.ChangedSince != "" && !j.ChangedIfKnown
	needsDays := volumeOnly || !days.IsWhole() || needsChanges || j.Has("baseline", "expected-daily-rows", "max-age")
	return collect.Needs{
		OptionalKey:  volumeOnly && !j.Has("key") && j.Rule.DiffColumn == "" && j.Rule.RevisionColumn == "",
		OptionalTime: !needsDays && !j.Has("time-column"),
		Days:         needsDays,
	}
}

func (j *Job) defaultRange(today audit.Date) audit.Range {
	days := j.defaultDays()
	if days == 0 || j.All {
		return audit.Range{}
	}
	return audit.Range{From: new(today - audit.Date(days)), To: &today}
}

// SourceEndpoint is --endpoint if the source is reached through it, and otherwise empty.
func (j *Job) SourceEndpoint() string {
	if _, isGoogle := j.driver().(engine.Billing); isGoogle || strings.HasPrefix(j.Origin.Source, "gs://") {
		return j.Endpoint
	}
	return ""
}

// runFlags are what a suggested command needs in order to run as this one did.
func (j *Job) runFlags(callsGoogle bool) []string {
	var flags flagList
	if callsGoogle || j.SourceEndpoint() != "" || strings.HasPrefix(j.Against, "gs://") {
		flags.add("--endpoint", j.Endpoint)
	}
	if j.All && j.defaultDays() > 0 {
		flags = append(flags, "--all")
	}
	flags.add("--dbt", j.Manifest)
	if _, billed := j.billing(); billed {
		flags.add("--max-bytes-billed", j.Written("max-bytes-billed")...)
	}
	return flags
}

// flagList is flags for a suggested command.
type flagList []string

// add gives the flag once for each value that is not empty.
func (l *flagList) add(flag string, values ...string) {
	for _, value := range values {
		if value != "" {
			*l = append(*l, flag, value)
		}
	}
}
