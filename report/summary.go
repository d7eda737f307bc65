package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words what the terminal and the markdown both say of an audit.

// verdict is the one word that answers "is it bad".
func verdict(t audit.Table) string {
	t = withoutTraffic(t)
	switch {
	case t.Status == audit.StatusFailed:
		return "FAILED"
	case t.Status == audit.StatusUnchecked:
		return "UNCHECKED"
	case len(t.Findings) > 0:
		return labelOf(t.Findings[0])
	}
	return "CLEAN"
}

// isTraffic reports a finding of high days that nothing repeated explains. It is only a note, unless it fails the run.
func isTraffic(t audit.Table, f audit.Finding) bool {
	if f.Code != "volume_high" || tolerance.Fails(f, t.FailOn) {
		return false
	}
	busy := slices.DeleteFunc(slices.Clone(t.Days), func(day audit.Day) bool { return day.ExplainedBy != audit.ByTraffic })
	return len(busy) > 0 && slices.Equal(datesOf(busy), f.Days)
}

// withoutTraffic is the table as a summary leads with it.
func withoutTraffic(t audit.Table) audit.Table {
	t.Findings = slices.DeleteFunc(slices.Clone(t.Findings), func(f audit.Finding) bool { return isTraffic(t, f) })
	if t.Status == audit.StatusFindings && len(t.Findings) == 0 {
		t.Status = audit.StatusClean
	}
	return t
}

// trafficNote tells of the finding that withoutTraffic leaves out. It is empty if there is none.
func trafficNote(t audit.Table) string {
	for _, f := range t.Findings {
		if isTraffic(t, f) {
			return f.Message + " It looks like more traffic, unless events were sent again with new keys and new times."
		}
	}
	return ""
}

// setTrafficAside replaces each table by itself without its traffic, and returns the notes that tell of it.
func setTrafficAside(tables []audit.Table) (notes []string) {
	for i, t := range tables {
		if note := trafficNote(t); note != "" {
			notes = append(notes, t.Name+": "+note)
			tables[i] = withoutTraffic(t)
		}
	}
	return notes
}

// wasChecked reports a table whose counts mean something.
func wasChecked(t audit.Table) bool {
	return t.Status != audit.StatusFailed && t.Status != audit.StatusUnchecked
}

func skipReason(t audit.Table, check string) string {
	for _, skip := range t.Skipped {
		if skip.Check == check {
			return skip.Reason
		}
	}
	return ""
}

// evidenceOf says why a scan chose the table's rule.
func evidenceOf(t audit.Table) []string {
	if t.Inferred == nil || t.Totals.Rows == 0 {
		return nil
	}
	return t.Inferred.Evidence
}

func labelOf(f audit.Finding) string {
	if f.Accepted {
		return "ACCEPTED"
	}
	return strings.ToUpper(string(f.Severity))
}

// headline is the gravest finding, or else what was checked and found in order.
func headline(t audit.Table) string {
	t = withoutTraffic(t)
	switch {
	case t.Status == audit.StatusFailed:
		return "The audit did not finish: " + t.Error
	case t.Status == audit.StatusUnchecked:
		return "It was not checked: " + skipReason(t, "duplicates") + "."
	case len(t.Findings) > 0:
		return t.Findings[0].Message
	}
	var passed []string
	if countedCopies(t) {
		passed = append(passed, "no copies")
	}
	if t.Baseline != "" && !slices.ContainsFunc(t.Days, func(day audit.Day) bool { return day.Volume == audit.VolumeHigh }) {
		passed = append(passed, "no unusual day")
	}
	if t.Missing != nil {
		passed = append(passed, nothingMissing(t.Missing))
	}
	rows := words.Rows(t.Totals.Rows)
	if t.Where != "" {
		rows += " where " + t.Where
	}
	return fmt.Sprintf("%s, with %s.", rows, words.List(passed, len(passed)))
}

// zoneOf is the zone that the table's days are cut in. Every time in its report is given in it.
func zoneOf(t audit.Table) *time.Location {
	if zone, err := time.LoadLocation(t.TZ); err == nil {
		return zone
	}
	return time.UTC
}

// scopeOf says what was audited, and by what rule.
func scopeOf(t audit.Table) string {
	text := words.Rows(t.Totals.Rows)
	if !t.Range.IsWhole() {
		text += fmt.Sprintf(", %s (%s)", daysOf(t, t.Range), t.TZ)
	}
	if t.Where != "" {
		text += ", where " + t.Where
	}
	if len(t.Key) > 0 {
		text += ", by key " + strings.Join(t.Key, " + ")
	}
	if t.DiffColumn != "" {
		text += ", as a change stream signed by " + t.DiffColumn
	} else if t.RevisionColumn != "" {
		text += ", as revisions by " + t.RevisionColumn
	}
	if len(t.DeliveryColumns) > 0 {
		text += ", with " + words.List(t.DeliveryColumns, 5) + " set aside"
	}
	return text + missingScope(t.Missing) + "."
}

func incidentDays(i audit.Incident) string { return audit.Range{From: &i.From, To: &i.To}.String() }

func incidentTitle(i audit.Incident) string {
	title := fmt.Sprintf("%s: %s, %s", incidentDays(i), words.Copies(i.Copies), causeTitle(i.Cause))
	if i.Ongoing {
		title += ", still going on"
	}
	return title
}

func causeTitle(c audit.Cause) string {
	switch {
	case c.Kind == audit.CauseUnknown:
		return "cause unknown"
	case c.Match == audit.MatchNone:
		return string(c.Kind)
	}
	return fmt.Sprintf("%s (%s match)", words.Spaced(c.Kind), c.Match)
}

// largest returns up to limit incidents, those with the most copies first. A trickle comes after the others.
func largest(incidents []audit.Incident, limit int) []audit.Incident {
	size := func(i audit.Incident) int64 {
		if i.Cause.Kind == audit.CauseChronic {
			return 0
		}
		return i.Copies
	}
	sorted := slices.SortedStableFunc(slices.Values(incidents), func(a, b audit.Incident) int { return cmp.Compare(size(b), size(a)) })
	return sorted[:min(limit, len(sorted))]
}

func totalsGrid(t audit.Table) layout.Grid {
	n := t.Totals
	header := []string{"Rows", "Distinct keys", "Duplicated keys", "Surplus", "Copies", "Conflicts", "Keyless", "Undated"}
	totals := []int64{n.Rows, n.DistinctKeys, n.DuplicatedKeys, n.SurplusRows, n.Copies, n.ConflictingKeys, n.KeylessRows, n.UndatedRows}
	g := layout.Grid{Rows: [][]string{{}}}
	for i, name := range header {
		if totals[i] > 0 || (name != "Keyless" && name != "Undated") {
			g.Header = append(g.Header, name)
			g.Numeric = append(g.Numeric, true)
			g.Rows[0] = append(g.Rows[0], words.Number(totals[i]))
		}
	}
	return g
}

func numberOrDash(n int64, counted bool) string {
	if !counted {
		return "-"
	}
	return words.Number(n)
}

func sampleGrid(t audit.Table) layout.Grid {
	g := layout.NumberGrid("Most repeated keys", "Rows", "Copies", "Payloads")
	for _, sample := range t.Samples {
		g.Add(strings.Join(sample.Key, ", "), words.Number(sample.Rows), words.Number(sample.Copies), words.Number(sample.Payloads))
	}
	return g
}
