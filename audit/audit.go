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

// Input is what an engine counted in one table.
type Input struct {
	Name   string
	Origin Origin
	// Rule has no Key if keys were not checked, and no TimeColumn if the table has none.
	Rule  Rule
	Range Range
	// Selected, if set, is the only parts of Range that were audited.
	Selected []Range
	Totals   Totals
	// Days holds each day that has rows, in order. It may reach outside Range, for the baseline.
	Days []DayCount
	// Bursts places the copies of the range in time, in order. Each day of the range that has copies needs at least one.
	// Arrivals, which is optional, places them by when they landed, in order of their days.
	Bursts, Arrivals []Burst
	// These pass into the Table's fields of the same names. Breakdown is by the rule's ByColumn.
	DifferingColumns map[string]int64
	Samples          []Sample
	Measures         map[string]Measure
	Files            []FileCopies
	Breakdown        []Share
	Lateness         *Lateness
	LooksLike        Resemblance
	ViewSQL          string
	// Commits has each that brought copies, the one with the most first.
	Commits []Commit
	// Patterns has those of the incidents that show one, by their first days.
	Patterns map[Date]Pattern
	// Clues are what the rows and the catalog say of the rule.
	Clues Clues
	// KeyIsGuess turns each finding that rests on the key into one warning, which leads to no repair.
	KeyIsGuess bool
	// Delay is how long the newest rows took to arrive, at most, or nil if that is not known.
	Delay *time.Duration
	// UndatedOutside counts the undated rows that a range left out, and UnreadFiles are in the source but were not read.
	UndatedOutside int64
	UnreadFiles    []string
	// BufferedRows have landed on days that were not audited, and are in no partition yet that would say which.
	BufferedRows int64
	// History is what causes are sought in, and HistoryProblems what is missing from it.
	History         History
	HistoryProblems []HistoryProblem
	// Retention is how long a message can wait before it is lost, or 0 if that is not known.
	Retention time.Duration
	// Skipped and Notes start the Table's.
	Skipped []Skip
	Notes   []string
	// HistoryFlags, CleanedFile and PlanFile complete the suggested plan command. CleanedFile is empty for a database.
	HistoryFlags          []string
	CleanedFile, PlanFile string
	// PlanRange, unless it is whole, takes the place of Range in that command.
	PlanRange Range
	// Flags are added to every suggested command.
	Flags []string
	// NoRepair takes the place of advice to repair, and BeforeRepair comes before it. Unchecked says which copies no audit could find.
	NoRepair, BeforeRepair, Unchecked string
}

// Clues are evidence that the rule could be better. They only ever lead to advice.
type Clues struct {
	// LoaderColumns are where conflicts differ, and look like a loader's. If AreCopies, the rows bear that out.
	LoaderColumns []string
	AreCopies     bool
	// SharedKeys counts the places where different events have one key and one time.
	SharedKeys int64
	// BetterKey identifies an event where the rule's key does not.
	BetterKey []string
	// GeneratedBy names what makes a new value of the key for each row, if anything does.
	GeneratedBy string
}

// HistoryProblem is a source of history that gave less than was asked of it.
type HistoryProblem struct {
	// Failed is set if it could not be read, and not if it was read and lacked something.
	Failed bool
	// Message and Advice are whole sentences.
	Message, Advice string
}

// DayCount is what one day holds.
type DayCount struct {
	Date         Date
	Rows, Copies int64
	// Unchecked is set on a day outside the range whose copies were not counted.
	Unchecked bool
	// First and Last are the earliest and latest times on the day.
	First, Last time.Time
	// Hours has the rows of each of the 24 hours on the zone's clock, or is nil if they were not counted.
	Hours   []int64
	Keyless int64
	// These are as in a Day, where they were counted.
	Rekeyed, ConflictRows, LateRows int64
	Measures                        map[string]Measure
}

// Burst is the copies within a few minutes of one day.
type Burst struct {
	Date        Date
	Copies      int64
	First, Last time.Time
}

// Checks selects what an audit reports on.
type Checks int

// The kinds of audit.
const (
	AllChecks Checks = iota
	// VolumeOnly still reports copies, as they are what explains a high day.
	VolumeOnly
	DuplicatesOnly
	// MissingOnly lists the days and judges none, for a caller that adds what is missing.
	MissingOnly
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
	if options.Checks == MissingOnly {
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
