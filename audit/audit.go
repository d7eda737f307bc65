// Package audit turns counts into a verdict: rows a day against a baseline, incidents, causes and findings.
//
// It does no I/O and reads no clock. A check that did not run is reported as skipped, never as passed.
package audit

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Checks selects what an audit reports on.
type Checks int

// The kinds of audit.
const (
	AllChecks Checks = iota
	// VolumeOnly still reports copies, as they are what explains a high day.
	VolumeOnly
	DuplicatesOnly
)

// Options say how to judge an Input.
type Options struct {
	Checks Checks
	// Now decides which days are over. Its location must be the rule's time zone.
	Now time.Time
	// Baseline, unless whole, is the only period that expected rows come from.
	Baseline Range
	// ExpectedDailyRows, unless 0, replaces the baseline.
	ExpectedDailyRows int64
	// MaxAge, unless 0, is how old the newest row may be. Without it, Watched says whether to judge that by the table's own rhythm.
	MaxAge  time.Duration
	Watched bool
}

// Analyze judges one table.
func Analyze(in Input, options Options) Table {
	t := Table{
		Name: in.Name, Origin: in.Origin, Status: StatusClean, Rule: in.Rule,
		Range: in.Range, RequestedRange: in.Range, Totals: in.Totals,
		Skipped: append([]Skip{}, in.Skipped...), Samples: in.Samples, Files: in.Files, Notes: in.Notes,
		LooksLike: in.LooksLike, ViewSQL: in.ViewSQL, Lateness: in.Lateness,
		DifferingColumns: map[string]int64{}, Measures: map[string]Measure{},
		Days: []Day{}, Incidents: []Incident{}, flags: in.Flags,
	}
	if in.KeyIsGuess {
		t.flags = slices.Concat(t.flags, []string{"--confidence", string(ConfidenceLow)})
	}
	t.Key = append([]string{}, t.Key...)
	t.DeliveryColumns = append([]string{}, t.DeliveryColumns...)
	maps.Copy(t.DifferingColumns, in.DifferingColumns)
	maps.Copy(t.Measures, in.Measures)
	if t.ByColumn != "" {
		t.Breakdown = newBreakdown(t.ByColumn, in.Breakdown, in.Totals)
	}

	t.Args = t.auditCommand(in, options)
	t.Command = words.Command(t.Args...)

	cal := newCalendar(in, options.Now)
	if in.Rule.TimeColumn != "" {
		t.listDays(cal)
	}
	if options.Checks == convention.MissingOnly {
		t.Findings = []Finding{}
		t.skip(checkDuplicates, "audit missing does not look for copies; unreplay audit does, and takes the same flags")
		return t
	}
	t.judgeVolume(cal, options)
	t.dropUnusedCounts()
	if !in.KeyIsGuess {
		t.listIncidents(in, cal)
	}
	t.addPatterns(in.Patterns)
	t.explainIncidents(in, cal, options)
	t.addCommits(in.Commits)
	t.noteUncheckedKeys(options.Checks)
	silence := t.silenceFindings(in, cal, options)
	t.Findings = append(t.findings(in, options.Checks, silence), t.historyFindings(in, cal.zone)...)
	slices.SortStableFunc(t.Findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) }) // Errors first.
	if len(t.Findings) > 0 {
		t.Status = StatusFindings
	}
	t.PreventCommand = words.Command(t.preventCommand(in)...)
	for i, f := range t.Findings {
		if t.Source == stdinSource && len(f.Args) > 0 {
			// Standard input cannot be read again, so no command would work.
			f.Advice += " save the input to a file, and audit that for the command."
			f.Args = nil
		}
		if options.Checks == DuplicatesOnly && len(t.Samples) > 0 && slices.Contains(f.Args, "--samples") {
			// The command would be this very audit.
			f.Advice += " the most repeated are listed in this result."
			f.Args = nil
		}
		f.NextStep, f.Command = words.NextStep(f.Advice, f.Args)
		t.Findings[i] = f
	}
	return t
}

// The names of the checks in a Skip.
const (
	checkVolume     = "volume"
	checkDuplicates = "duplicates"
	checkCause      = "cause"
)

func (t *Table) skip(check, reason string) { t.Skipped = append(t.Skipped, Skip{check, reason}) }

func (t *Table) noteUncheckedKeys(checks Checks) {
	switch {
	case len(t.Key) == 0:
		t.skip(checkDuplicates, "there is no "+convention.DefaultKey+" column, so copies were not looked for; name the id with --key")
	case checks == VolumeOnly:
		t.skip(checkDuplicates, "audit volume looks for copies only; audit duplicates also reports conflicts and keyless rows")
	case t.Totals.Rows == 0:
		t.skip(checkDuplicates, "there are no rows")
	}
}
