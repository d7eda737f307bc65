package report

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// writeCSV gives each day a line. Rows that are on no day get one with no date, as does a table with no days, so that none is missing.
func writeCSV(w io.Writer, result audit.Result) error {
	lines := [][]string{{"table", "date", "rows", "copies", "expected", "volume", "cause", "status", "findings", "error"}}
	var measures []string
	for _, t := range result.Tables {
		measures = append(measures, measureNames(t)...)
	}
	slices.Sort(measures)
	measures = slices.Compact(measures)
	for _, name := range measures {
		lines[0] = append(lines[0], cell(name+"_stored"), cell(name+"_corrected"))
	}
	hasMissing := slices.ContainsFunc(result.Tables, func(t audit.Table) bool { return t.Missing != nil })
	if hasMissing {
		lines[0] = append(lines[0], "missing")
	}
	for _, t := range result.Tables {
		var codes []string
		for _, finding := range t.Findings {
			codes = append(codes, finding.Code)
		}
		problem := t.Error
		if t.Status == audit.StatusUnchecked {
			problem = skipReason(t, "duplicates")
		}
		count := func(n int64, counted bool) string {
			if !counted || !wasChecked(t) {
				return ""
			}
			return strconv.FormatInt(n, 10)
		}
		add := func(date string, day audit.Day, cause audit.CauseKind) {
			line := []string{cell(t.Name), date, count(day.Rows, true), count(day.Copies, countedCopies(t)),
				count(expectedRows(day), day.Expected != nil), cell(string(day.Volume)), cell(string(cause)),
				cell(string(t.Status)), cell(strings.Join(codes, " ")), cell(problem)}
			for _, name := range measures {
				line = append(line, day.Measures[name].Stored.String(), day.Measures[name].Corrected.String())
			}
			if hasMissing {
				line = append(line, count(missingOn(day), day.Missing != nil))
			}
			lines = append(lines, line)
		}
		for _, day := range t.Days {
			add(day.Date.String(), day, causeOn(t, day))
		}
		if undated := onNoDay(t); undated.Rows > 0 || missingOn(undated) > 0 || len(t.Days) == 0 {
			undated.Measures = undatedSums(t)
			add("", undated, "")
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// causeOn is the cause of a day's copies. The trickle is listed last, so an incident on top of it comes first.
func causeOn(t audit.Table, day audit.Day) audit.CauseKind {
	i := slices.IndexFunc(t.Incidents, func(i audit.Incident) bool { return i.From <= day.Date && day.Date <= i.To })
	if i >= 0 && day.Copies > 0 {
		return t.Incidents[i].Cause.Kind
	}
	return ""
}

// cell keeps text from being taken for a formula by a spreadsheet, or for a command by a CI log.
func cell(text string) string {
	text = words.Plain(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@:") == 0 {
		return "'" + text
	}
	return text
}

// undatedSums is what the days leave of each measure.
func undatedSums(t audit.Table) map[string]audit.Measure {
	rest := func(part func(audit.Measure) json.Number, name string) json.Number {
		sum, digits := parseSum(part(t.Measures[name]))
		for _, day := range t.Days {
			value, more := parseSum(part(day.Measures[name]))
			digits = max(digits, more)
			sum.Sub(sum, value)
		}
		return json.Number(sum.FloatString(digits))
	}
	sums := map[string]audit.Measure{}
	for name := range t.Measures {
		sums[name] = audit.Measure{
			Stored:    rest(func(m audit.Measure) json.Number { return m.Stored }, name),
			Corrected: rest(func(m audit.Measure) json.Number { return m.Corrected }, name),
		}
	}
	return sums
}
