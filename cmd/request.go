package cmd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/textfile"
	"github.com/unreplay/unreplay/internal/tolerance"
)

// requestFlags are the flags that say what to audit and how, shared by audit and dedupe plan.
type requestFlags struct {
	set     *pflag.FlagSet
	checks  audit.Checks
	origin  audit.Origin
	rule    audit.Rule
	options audit.Options

	from, to       day
	last, lookback dayCount
	baseline       period
	history        historyFlags
	retention      length
	lateness       allowance
	samples        int
	changedSince   string
	all, dryRun    bool

	// These come from the configuration, if the table does.
	name, configPath string
	tolerance        tolerance.Tolerance

	// gathered is set by request.
	gathered *historyPlan
}

func addRequestFlags(flags *pflag.FlagSet, checks audit.Checks) *requestFlags {
	f := &requestFlags{set: flags, checks: checks, lookback: convention.DefaultLookbackDays}
	flags.SortFlags = false
	flags.StringVar(&f.origin.Table, "table", "", "the `TABLE` or SCHEMA.TABLE of a database")
	flags.StringSliceVar(&f.rule.Key, "key", []string{convention.DefaultKey}, "the `COLUMNS` that identify an event")
	flags.StringVar(&f.rule.TimeColumn, "time-column", convention.DefaultTimeColumn, "the `COLUMN` with the event time")
	flags.StringSliceVar(&f.rule.DeliveryColumns, "delivery-columns", nil, "`COLUMNS` that the loader writes, which differ between copies")
	flags.StringVar(&f.rule.ArrivalColumn, "arrival-column", "", "a delivery `COLUMN` that says when a row landed")
	flags.StringVar(&f.rule.DiffColumn, "diff-column", "", "a change stream's `COLUMN` of 1 (add) and -1 (retract); needs --arrival-column")
	flags.StringVar(&f.rule.RevisionColumn, "revision-column", "", "each row replaces those of its key that are lower in this `COLUMN`")
	if checks != audit.VolumeOnly {
		flags.StringSliceVar(&f.rule.MeasureColumns, "measure", nil, "add up this `COLUMN`, as stored and as corrected (repeatable)")
		flags.StringVar(&f.rule.ByColumn, "by", "", "break the rows and copies down by this `COLUMN`")
		flags.Var(&f.lateness, "allowed-lateness", "count the rows that arrived later than this, such as 10m")
	}
	flags.StringVar(&f.rule.TZ, "tz", "UTC", "the `ZONE` that days are cut in: UTC or Area/City")
	flags.Var(&f.from, "from", "the first day, such as 2026-09-07")
	flags.Var(&f.to, "to", "the last day")
	flags.Var(&f.last, "last", "this many whole days and today, such as 30d (default 90d on BigQuery)")
	flags.BoolVar(&f.all, "all", false, "the whole table, undated rows included (the default except on BigQuery)")
	flags.Var(&f.lookback, "lookback", "how far before the range to seek originals, if the time column is a delivery column")
	if checks != audit.DuplicatesOnly {
		flags.Var(&f.baseline, "baseline", "take expected rows from these days only")
		flags.Int64Var(&f.options.ExpectedDailyRows, "expected-daily-rows", 0, "expect `N` rows a day, instead of a baseline")
	}
	if checks == audit.VolumeOnly {
		flags.StringVar(&f.rule.CountColumn, "count-column", "", "each row stands for as many as this `COLUMN` says")
	}
	if checks == audit.AllChecks {
		f.history.add(flags)
		flags.Var(&f.retention, "retention", "how long a message can wait before it is lost (default the subscription's, or 7d)")
	}
	flags.IntVar(&f.samples, "samples", 0, "show the `N` most repeated keys (default 10 on a terminal)")
	flags.StringVar(&f.rule.TimeFormat, "time-format", "", "the `FORMAT` of times in text: "+strings.Join(sqlgen.TimeFormats(), ", ")+", or like %d.%m.%Y")
	flags.StringVar(&f.origin.Delimiter, "delimiter", "", "the `CHARACTER` between the cells of a CSV file, or tab")
	flags.StringVar(&f.origin.Encoding, "encoding", "", "the `ENCODING` of a text file: "+textfile.Encodings)
	addBigQueryFlags(flags, &f.origin.BillingProject, &f.dryRun)
	return f
}

func addBigQueryFlags(flags *pflag.FlagSet, billingProject *string, dryRun *bool) {
	flags.StringVar(billingProject, "billing-project", "", "BigQuery: the `PROJECT` that runs and pays for the jobs (default the table's)")
	if dryRun != nil {
		flags.BoolVar(dryRun, "dry-run", false, "BigQuery: print the SQL, the bytes and the price, and run nothing")
	}
}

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

// parseSince reads a time, or how long ago it was.
func parseSince(text string, now time.Time) (time.Time, error) {
	var days dayCount
	if since, ok := history.ParseTime(text, now.Location()); ok {
		return since, nil
	} else if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	} else if days.Set(text) == nil {
		return now.AddDate(0, 0, -int(days)), nil
	}
	return now, fault.Inputf("--changed-since %q is not a time like 2026-09-08T06:00:00Z, or an age like 36h or 2d", text)
}

func (f *requestFlags) check() error {
	format := f.rule.TimeFormat
	switch {
	case len(f.rule.Key) == 0 || slices.Contains(f.rule.Key, ""):
		return fault.Inputf("--key needs column names, as in --key order_id,line")
	case f.rule.TimeColumn == "":
		return fault.Inputf("--time-column needs a column name")
	case f.rule.DiffColumn != "" && f.rule.RevisionColumn != "":
		return fault.Inputf("give --diff-column for a change stream or --revision-column for revisions, not both")
	case f.rule.DiffColumn != "" && f.rule.ArrivalColumn == "":
		return fault.Inputf("--diff-column needs --arrival-column, the column that puts the changes in order, such as time")
	case f.samples < 0:
		return fault.Inputf("--samples must not be negative")
	case f.set.Changed("expected-daily-rows") && f.options.ExpectedDailyRows < 1:
		return fault.Inputf("--expected-daily-rows must be 1 or more")
	case f.set.Changed("expected-daily-rows") && f.set.Changed("baseline"):
		return fault.Inputf("give --baseline or --expected-daily-rows, not both")
	case format != "" && !strings.Contains(format, "%") && !slices.Contains(sqlgen.TimeFormats(), format):
		return fault.Inputf("--time-format %q is not known; use %s, or a pattern like '%%d.%%m.%%Y %%H:%%M'", format, strings.Join(sqlgen.TimeFormats(), ", "))
	}
	return nil
}

func (f *requestFlags) days(today audit.Date) (audit.Range, error) {
	r := audit.Range{From: f.from.date, To: f.to.date}
	switch {
	case f.all && (f.set.Changed("last") || !r.IsWhole() || f.changedSince != ""):
		return r, fault.Inputf("give --all or a range, not both")
	case f.set.Changed("last") && !r.IsWhole():
		return r, fault.Inputf("give --last or --from and --to, not both")
	case f.set.Changed("last"):
		return audit.Range{From: new(max(sqlgen.FirstDay, today-audit.Date(f.last))), To: &today}, nil
	case r.From == nil || r.To == nil:
	case *r.From > *r.To:
		return r, fault.Inputf("--from %s is after --to %s", r.From, r.To)
	case *r.To-*r.From > longestRange:
		return r, fault.Inputf("%s is more than 100 years; for an open end, leave out --from or --to", r)
	}
	return r, nil
}

// Offsets and abbreviations are left out: engines disagree on their sign, and on their summer time.
var zoneName = regexp.MustCompile(`^(Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Canada)/[\w/+-]+$`)

func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(strings.TrimPrefix(name, "Etc/"), "UTC") {
		return time.UTC, nil
	}
	if zone, err := time.LoadLocation(name); err == nil && zoneName.MatchString(name) {
		return zone, nil
	}
	return nil, fault.Inputf("--tz %q is not known; use UTC or an Area/City name such as America/New_York", name)
}
