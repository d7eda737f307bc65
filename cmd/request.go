package cmd

import (
	"cmp"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
)

// request checks the flags and reads the history, before anything slow is begun.
func (a *app) request(f *requestFlags, source string) (collect.Request, error) {
	var request collect.Request
	zone, err := loadZone(f.rule.TZ)
	if err != nil {
		return request, err
	}
	request.Options, request.AllowedLateness = f.options, time.Duration(f.lateness.length)
	request.Options.Checks, request.Options.Baseline = f.checks, audit.Range{From: f.baseline.from.date, To: f.baseline.to.date}
	if request.Options.Now, err = a.clock(zone); err != nil {
		return request, err
	}
	if err := f.check(); err != nil {
		return request, err
	}
	in := &request.Input
	if in.Range, err = f.days(audit.DateOf(request.Options.Now)); err != nil {
		return request, err
	}
	in.Origin, in.Rule = f.origin, f.rule
	in.Origin.Source, in.Rule.TZ, in.Rule.LookbackDays = source, zone.String(), int(f.lookback)
	if arrival := in.Rule.ArrivalColumn; arrival != "" && !slices.Contains(in.Rule.DeliveryColumns, arrival) {
		in.Rule.DeliveryColumns = append(in.Rule.DeliveryColumns, arrival)
	}
	if err := describeSource(in); err != nil {
		return request, err
	}
	if err := f.checkDialect(source); err != nil {
		return request, err
	}
	in.Origin.HasHeader = f.set.Changed("no-header") && !f.origin.NoHeader
	in.Name = cmp.Or(f.name, in.Name)
	if err := a.suitHistory(f, &request); err != nil {
		return request, err
	}
	needsDays := f.checks == audit.VolumeOnly || !in.Range.IsWhole() || f.set.Changed("baseline") || f.set.Changed("expected-daily-rows")
	if f.changedSince != "" {
		if request.ChangedSince, err = parseSince(f.changedSince, request.Options.Now); err != nil {
			return request, err
		}
		needsDays = true
	}
	if isBigQuery(source) {
		a.suitBigQuery(f, &request)
	}
	request.Samples, request.Needs = f.samples, collect.Needs{
		OptionalKey:  f.checks == audit.VolumeOnly && !f.set.Changed("key") && f.rule.DiffColumn+f.rule.RevisionColumn == "",
		OptionalTime: !needsDays && !f.set.Changed("time-column"),
		Days:         needsDays,
	}
	return request, nil
}

func (a *app) suitHistory(f *requestFlags, request *collect.Request) (err error) {
	in, now := &request.Input, request.Options.Now
	f.history.timeFormat = f.rule.TimeFormat
	if f.gathered, err = a.planHistory(&f.history, projectOf(in.Origin.Source), now); err != nil {
		return err
	}
	if in.HistoryFlags, in.Retention = f.gathered.again, time.Duration(f.retention); len(f.gathered.sources) > 0 {
		request.AddHistory = a.addHistory(f.gathered, now)
	}
	if a.google.Endpoint != "" && (f.gathered.isLive() || isBigQuery(in.Origin.Source)) {
		in.Flags = append(in.Flags, "--endpoint", a.google.Endpoint)
	}
	return f.gathered.checkUsed()
}

// bigQueryDays is the range on BigQuery unless another is given, as a whole table can be costly to read.
const bigQueryDays = 90

// suitBigQuery sets the default range, and the flags that a suggested command needs in order to run as this one did.
func (a *app) suitBigQuery(f *requestFlags, request *collect.Request) {
	in := &request.Input
	if today := audit.DateOf(request.Options.Now); !f.all && f.changedSince == "" {
		request.DefaultRange = audit.Range{From: new(today - bigQueryDays), To: &today}
	}
	if f.all {
		in.Flags = append(in.Flags, "--all")
	}
	if a.maxBytesBilled.text != "" {
		in.Flags = append(in.Flags, "--max-bytes-billed", a.maxBytesBilled.text)
	}
}
