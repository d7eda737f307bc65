// Package spec is what a run is asked to do, as one typed value that the command line and unreplay.yaml both fill in.
package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/notify"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/report"
)

// Spec holds every setting. Settings says what each means. A copy can be changed without changing the original.
type Spec struct {
	Command Command

	Origin     audit.Origin
	Rule       audit.Rule
	Confidence audit.Confidence
	Range      audit.Range
	Last       int
	All        bool
	Samples    int
	// ChangedSince is a time, or an age.
	ChangedSince string
	// ChangedIfKnown is set if that was asked of many tables at once, so that one that cannot use it is audited without.
	ChangedIfKnown    bool
	MaxAge            time.Duration
	Baseline          audit.Range
	ExpectedDailyRows int64
	// AllowedLateness is 0 unless it was given.
	AllowedLateness time.Duration
	History         History
	Completeness
	// Manifest is the path of dbt's manifest.json.
	Manifest string

	PlanFile, CleanedFile, Quarantine string
	QuarantineDays                    int
	InPlace                           bool
	QuarantineDir                     string
	Conflicts                         dedupe.Conflicts
	PlainTable                        bool

	Format       report.Format
	Output, Save string
	FailOn       audit.Severity

	Ledger, Owner string
	// Notify is a secret.
	Notify       string
	NotifyFormat notify.Format

	DryRun, Quiet               bool
	Timeout                     time.Duration
	Now, Endpoint, Config       string
	Color                       string
	MemoryLimit, MaxBytesBilled int64

	// These are set if the table comes from a configuration.
	Name, ConfigPath string
	// ConfigNames are the names of all of its tables.
	ConfigNames []string
	Tolerance   tolerance.Tolerance

	// given is the settings that were set, as they were written.
	given []config.Setting
}

// History says where a pipeline's history is.
type History struct {
	// Files are written [METRIC=]FILE, and Queries METRIC=QUERY.
	Files, Queries []string
	Pipeline       google.Pipeline
	Prometheus     string
	Save           string
	Retention      time.Duration
}

// Paths lists the files that are read.
func (h History) Paths() []string {
	paths := make([]string, len(h.Files))
	for i, argument := range h.Files {
		_, paths[i] = history.Split(argument)
	}
	return paths
}

// Has reports whether any of the settings was set, and does not just have its default.
func (s Spec) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(s.Written(name)) > 0 })
}

// Written returns a setting as it was given, or nothing.
func (s Spec) Written(name string) []string {
	for _, setting := range slices.Backward(s.given) {
		if setting.Key == keyOf(name) {
			return setting.Values
		}
	}
	return nil
}

// Checks is what the command's audit reports on.
func (s Spec) Checks() audit.Checks {
	switch s.Command {
	case Volume:
		return audit.VolumeOnly
	case Duplicates, Scan:
		return audit.DuplicatesOnly
	case Missing:
		return convention.MissingOnly
	}
	return audit.AllChecks
}

// Zone is where days are cut.
func (s Spec) Zone() (*time.Location, error) { return loadZone(s.Rule.TZ) }

// Clock returns the present, or the time that stands in for it, in the zone.
func (s Spec) Clock() (time.Time, error) {
	zone, err := s.Zone()
	if err != nil {
		return time.Time{}, err
	}
	if s.Now == "" {
		return time.Now().In(zone), nil
	}
	now, ok := parse.Time(s.Now, zone)
	if !ok {
		return now, fault.Inputf("--now %q is not a time written like 2026-09-08T06:00:00Z", s.Now)
	}
	return now.In(zone), nil
}

// Since reads ChangedSince. It is zero if that is empty.
func (s Spec) Since(now time.Time) (time.Time, error) {
	if s.ChangedSince == "" {
		return time.Time{}, nil
	}
	if since, ok := parse.Time(s.ChangedSince, now.Location()); ok {
		return since, nil
	}
	if age, err := time.ParseDuration(s.ChangedSince); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if days, err := parseDays(s.ChangedSince); err == nil {
		return now.AddDate(0, 0, -days), nil
	}
	return now, fault.Inputf("--changed-since %q is not a time like 2026-09-08T06:00:00Z, or an age like 36h or 2d", s.ChangedSince)
}

// Days is the range that is asked for.
func (s Spec) Days(today audit.Date) (audit.Range, error) {
	r := s.Range
	switch {
	case s.All && (s.Has("last") || !r.IsWhole() || s.ChangedSince != ""):
		return r, fault.Inputf("give --all or a range, not both")
	case s.Has("last") && !r.IsWhole():
		return r, fault.Inputf("give --last or --from and --to, not both")
	case s.Has("last"):
		return audit.Range{From: new(max(sqlgen.FirstDay, today-audit.Date(s.Last))), To: &today}, nil
	case r.From == nil || r.To == nil:
	case *r.From > *r.To:
		return r, fault.Inputf("--from %s is after --to %s", r.From, r.To)
	case *r.To-*r.From > convention.LongestRange:
		return r, fault.Inputf("%s is more than 100 years; for an open end, leave out --from or --to", r)
	}
	return r, nil
}

// Check refuses settings that make no sense, alone or together.
func (s Spec) Check() error {
	rule := s.Rule
	switch {
	case len(rule.Key) == 0 || slices.Contains(rule.Key, ""):
		return fault.Inputf("--key needs column names, as in --key order_id,line")
	case rule.TimeColumn == "":
		return fault.Inputf("--time-column needs a column name")
	case rule.DiffColumn != "" && rule.RevisionColumn != "":
		return fault.Inputf("give --diff-column for a change stream or --revision-column for revisions, not both")
	case rule.DiffColumn != "" && rule.ArrivalColumn == "":
		return fault.Inputf("--diff-column needs --arrival-column, the column that puts the changes in order, such as time")
	case strings.Contains(rule.Where, ";"):
		return fault.Inputf("--where is one condition, so it cannot hold a semicolon; in a text, write one as chr(59)")
	case s.Command == Plan && rule.Where != "":
		return fault.Inputf("a repair covers every row of its days, so it takes no --where; narrow it with --from and --to")
	case s.Command == Plan && s.Confidence == audit.ConfidenceLow:
		return fault.Refusedf("the key is a guess (confidence is low), so equal rows may be separate events; " +
			"make sure that it identifies an event, and then set confidence to high")
	case s.Samples < 0:
		return fault.Inputf("--samples must not be negative")
	case s.Has("expected-daily-rows") && s.ExpectedDailyRows < 1:
		return fault.Inputf("--expected-daily-rows must be 1 or more")
	case s.Has("expected-daily-rows") && s.Has("baseline"):
		return fault.Inputf("give --baseline or --expected-daily-rows, not both")
	case rule.TimeFormat != "" && !strings.Contains(rule.TimeFormat, "%") && !slices.Contains(parse.TimeFormats(), rule.TimeFormat):
		return fault.Inputf("--time-format %q is not known; use %s, or a pattern like '%%d.%%m.%%Y %%H:%%M'",
			rule.TimeFormat, strings.Join(parse.TimeFormats(), ", "))
	}
	return cmp.Or(s.checkMissing(), s.CheckRun())
}

// CheckRun checks the settings that every command has.
func (s Spec) CheckRun() error {
	if s.Timeout < 0 {
		return fault.Inputf("--timeout must not be negative")
	}
	_, err := google.CheckEndpoint(s.Endpoint)
	return err
}
