package cmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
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
	f.addDialectFlags(flags)
	addBigQueryFlags(flags, &f.origin.BillingProject, &f.dryRun)
	return f
}

func addBigQueryFlags(flags *pflag.FlagSet, billingProject *string, dryRun *bool) {
	flags.StringVar(billingProject, "billing-project", "", "BigQuery: the `PROJECT` that runs and pays for the jobs (default the table's)")
	if dryRun != nil {
		flags.BoolVar(dryRun, "dry-run", false, "BigQuery: print the SQL, the bytes and the price, and run nothing")
	}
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

// inputs lists what an audit reads.
func (f *requestFlags) inputs(source string) []string {
	return append(f.history.paths(), source, cmp.Or(f.configPath, source))
}
