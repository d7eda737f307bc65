package missing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Counted returns the input with the table's rows, for an audit that has counted nothing else.
func (f Found) Counted(in audit.Input) audit.Input {
	days := map[audit.Date]int64{}
	for date := range f.Lacking {
		days[date] = 0
	}
	maps.Copy(days, f.Rows)
	for _, date := range slices.Sorted(maps.Keys(days)) {
		in.Totals.Rows += days[date]
		if date != sqlgen.Undated {
			in.Days = append(in.Days, audit.DayCount{Date: date, Rows: days[date]})
		} else if in.Rule.TimeColumn != "" {
			in.Totals.UndatedRows = days[date]
		}
	}
	return in
}

// AddTo adds the result to the table's audit. What that has already said is not said again.
func (f Found) AddTo(t *audit.Table) {
	t.Missing = &f.Missing
	if t.Missing.Ranges == nil {
		t.Missing.Ranges = []audit.MissingRange{}
	}
	f.addDays(t)
	for _, finding := range f.Findings {
		if !slices.ContainsFunc(t.Findings, func(other audit.Finding) bool { return other.Code == finding.Code }) {
			if t.Source == fileset.Stdin && len(finding.Args) > 0 {
				finding.Advice += " save the input to a file, and audit that for the command."
				finding.Args = nil
			}
			finding.NextStep, finding.Command = words.NextStep(finding.Advice, finding.Args)
			t.Findings = append(t.Findings, finding)
			t.Status = audit.StatusFindings
		}
	}
	slices.SortStableFunc(t.Findings, func(a, b audit.Finding) int { return cmp.Compare(a.Severity, b.Severity) }) // Errors first.
	t.Skipped = append(t.Skipped, f.Skipped...)
	for _, note := range f.Notes {
		if !slices.Contains(t.Notes, note) {
			t.Notes = append(t.Notes, note)
		}
	}
}

// AddFailure says in a table's audit that the check did not finish, and why.
func AddFailure(t *audit.Table, reason string) {
	const advice = "The rest of this audit stands. Solve that, and run it again."
	t.Findings = append(t.Findings, audit.Finding{Code: "missing_failed", Severity: audit.SeverityWarning,
		Message: "It is not known whether rows are missing: " + strings.TrimSuffix(reason, ".") + ".", Advice: advice, NextStep: advice})
	t.Status = audit.StatusFindings
}

// addDays also lists the days before the table's first row and after its last, if they lack rows.
func (f Found) addDays(t *audit.Table) {
	unlisted := maps.Clone(f.Lacking)
	delete(unlisted, sqlgen.Undated)
	for i, day := range t.Days {
		t.Days[i].Missing = new(f.Lacking[day.Date])
		delete(unlisted, day.Date)
	}
	for date, lacking := range unlisted {
		t.Days = append(t.Days, audit.Day{Date: date, Volume: audit.VolumeUnknown, Missing: &lacking})
	}
	if len(unlisted) > 0 {
		slices.SortFunc(t.Days, func(a, b audit.Day) int { return cmp.Compare(a.Date, b.Date) })
		t.Range = audit.Range{From: new(t.Days[0].Date), To: new(t.Days[len(t.Days)-1].Date)}
	}
}

// datedDays lists the days of some counts, or none if any count is on no day.
func datedDays(counts map[audit.Date]int64) []audit.Date {
	if counts[sqlgen.Undated] > 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(counts))
}
