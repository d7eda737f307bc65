package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// These keep to what both Ant's schema and Jenkins's allow, and hold all that either requires.
type (
	junitSuites struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name       string      `xml:"name,attr"`
		Package    string      `xml:"package,attr"`
		ID         int         `xml:"id,attr"`
		Timestamp  string      `xml:"timestamp,attr"`
		Hostname   string      `xml:"hostname,attr"`
		Tests      int         `xml:"tests,attr"`
		Failures   int         `xml:"failures,attr"`
		Errors     int         `xml:"errors,attr"`
		Skipped    int         `xml:"skipped,attr"`
		Time       int         `xml:"time,attr"`
		Properties struct{}    `xml:"properties"`
		Cases      []junitCase `xml:"testcase"`
		Out        string      `xml:"system-out"`
		Err        string      `xml:"system-err"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Time    int           `xml:"time,attr"`
		Failure *junitOutcome `xml:"failure"`
		Error   *junitOutcome `xml:"error"`
		Skipped *junitOutcome `xml:"skipped"`
	}
	junitOutcome struct {
		Message string `xml:"message,attr"`
		Type    string `xml:"type,attr,omitempty"`
		Text    string `xml:",chardata"`
	}
)

// checkOf is the test case that a finding belongs to. Cases keep their names from run to run, so that CI can show their history.
func checkOf(t audit.Table, code string) string {
	if convention.IsOfMissing(code) || (isOnlyOfMissing(t) && code != "copies" && code != "conflicts") {
		return "missing"
	}
	switch code {
	case "silent_day", "volume_high", "volume_low", "undated_rows", "no_rows", "not_checked", "rekeyed", "too_late",
		"stale", "silent_hours":
		return "volume"
	case "late_data", "possible_loss", "history_incomplete", "history_failed":
		return "cause"
	}
	return "duplicates"
}

// checksOf lists a table's test cases.
func checksOf(t audit.Table) []string {
	checks := []string{"duplicates", "volume", "cause"}
	switch {
	case t.Status == audit.StatusFailed:
		return checks[:2]
	case t.Status == audit.StatusUnchecked:
		return checks[:1+min(1, len(t.Findings))]
	case isOnlyOfMissing(t):
		checks = []string{"missing"}
	case t.Missing != nil || slices.ContainsFunc(t.Findings, func(f audit.Finding) bool { return convention.IsOfMissing(f.Code) }):
		checks = append(checks, "missing")
	}
	for _, skip := range t.Skipped {
		if !slices.Contains(checks, skip.Check) {
			checks = append(checks, skip.Check)
		}
	}
	return checks
}

func writeJUnit(w io.Writer, result audit.Result) error {
	var all junitSuites
	timestamp := result.GeneratedAt.UTC().Format("2006-01-02T15:04:05")
	for i, t := range result.Tables {
		suite := junitSuite{Name: words.Plain(t.Name), Package: "unreplay", ID: i, Hostname: "localhost", Timestamp: timestamp}
		for _, check := range checksOf(t) {
			suite.add(junitCaseOf(t, check))
		}
		var s layout.Screen
		screen{&s}.audit(t)
		suite.Out = s.Render(layout.Style{})
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		// Line ends are escaped for the sake of attributes, which have none here.
		_, err = io.WriteString(w, xml.Header+strings.ReplaceAll(string(text), "&#xA;", "\n")+"\n")
	}
	return err
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Error != nil:
		s.Errors++
	case c.Failure != nil:
		s.Failures++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// junitCaseOf passes a check only if it ran and found nothing that fails the run or is accepted.
func junitCaseOf(t audit.Table, check string) junitCase {
	c := junitCase{Name: check, Class: "unreplay." + words.Plain(t.Name)}
	if t.Status == audit.StatusFailed {
		c.Error = &junitOutcome{Message: words.Plain(t.Error), Type: "failed"}
		return c
	}
	for _, f := range t.Findings {
		outcome := &junitOutcome{Message: words.Plain(f.Message), Type: f.Code}
		switch {
		case checkOf(t, f.Code) != check:
		case f.Code == "history_failed" || f.Code == "missing_failed":
			return junitCase{Name: c.Name, Class: c.Class, Error: outcome}
		case tolerance.Fails(f, t.FailOn):
			if c.Failure == nil {
				c.Failure = outcome
			}
			c.Failure.Text += words.Plain(f.Message) + "\n" + words.Plain(f.NextStep) + "\n"
		case f.Accepted:
			c.Skipped = &junitOutcome{Message: outcome.Message}
		}
	}
	if i := slices.IndexFunc(t.Skipped, func(s audit.Skip) bool { return s.Check == check }); i >= 0 && c.Skipped == nil {
		c.Skipped = &junitOutcome{Message: words.Plain(t.Skipped[i].Reason)}
	}
	if c.Failure != nil {
		c.Skipped = nil
	}
	return c
}
