package report

import (
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// What a page lists is bounded, so that years of days still make a report that can be read.
const (
	pageDays      = 45
	pageIncidents = 10
)

// writeMarkdown writes one table's story, or an overview and then each of several.
func writeMarkdown(p *layout.Page, result audit.Result, plans []*dedupe.Plan, options Options) {
	all := stories(result, plans, options.AuditedAt)
	level := 1
	if len(all) != 1 {
		if len(all) > 0 && all[0].Inferred != nil {
			slices.SortStableFunc(all, func(a, b *story) int { return worstFirst(a.Table, b.Table) })
		}
		overview(p, all)
		level++
	}
	for _, s := range all {
		// A scan may have hundreds of healthy tables, of which the overview says enough.
		if len(all) > 1 && s.Inferred != nil && len(s.Findings)+len(s.Resolved) == 0 {
			continue
		}
		chapter{Page: p, story: s, options: options, level: level}.write()
	}
}

func overview(p *layout.Page, all []*story) {
	p.Heading(1, "Report on "+words.Count(len(all), "audit", "audits"))
	g := layout.TextGrid("Table", "Status", "Rows", "Copies", "What the audit found")
	g.Numeric[2], g.Numeric[3] = true, true
	for _, s := range all {
		audited := wasChecked(s.Table)
		rows := numberOrDash(s.Totals.Rows, audited)
		copies := numberOrDash(s.Totals.Copies, audited && len(s.Key) > 0)
		g.Add(s.Name, s.status(), rows, copies, headline(s.Table))
	}
	p.Grid(g)
}

// chapter writes one story, under a heading of that level.
type chapter struct {
	*layout.Page
	*story
	options Options
	level   int
}

func (c chapter) section(title string) { c.Heading(c.level+1, title) }

func (c chapter) write() {
	title := "Audit of "
	if c.isIncident() {
		title = "Incident report: "
	}
	c.Heading(c.level, title+c.Name)
	for _, sentence := range resolvedSentences(c.Table) {
		c.Paragraph("Resolved.", sentence)
	}
	switch {
	case c.Status == audit.StatusFailed:
		c.Paragraph(c.status()+".", headline(c.Table))
		c.Paragraph("", fmt.Sprintf("It was tried at %s, and says nothing of the table's rows.", c.clock(c.at)))
		c.findings()
		c.Bill(c.BytesBilled)
	case c.Status == audit.StatusUnchecked:
		c.Paragraph(c.status()+".", headline(c.Table))
		c.List(evidenceOf(c.Table))
		c.findings()
	case len(c.Findings) > 0 && len(withoutTraffic(c.Table).Findings) == 0:
		c.Paragraph(c.status()+".", headline(c.Table))
		c.trafficNote()
		c.days()
		c.insights()
		c.repair()
		c.section("How this was checked")
		c.scope()
	case len(c.Findings) == 0:
		c.Paragraph(c.status()+".", headline(c.Table))
		c.chart()
		c.insights()
		c.repair()
		c.scope()
	default:
		c.summary()
		c.impact()
		c.timeline()
		charted := c.days()
		c.cause(charted)
		c.findings()
		c.insights()
		c.repair()
		c.followUps()
		c.section("How this was checked")
		c.scope()
	}
}

// chart shows the table's chart, and reports whether it has one.
func (c chapter) chart() bool {
	if c.options.Chart == nil {
		return false
	}
	file, description := c.options.Chart(c.Table)
	if file != "" {
		c.Image(description, file)
	}
	return file != ""
}

// findings lists them all, unless the only one is the copies that the rest of the report is about.
func (c chapter) findings() {
	if len(c.Findings) == 0 || (len(c.Findings) == 1 && c.isIncident() && c.Findings[0].State == "") {
		return
	}
	c.section("Findings")
	g := layout.TextGrid("Finding", "Status", "Detail")
	for _, f := range c.Findings {
		status := string(f.Severity)
		if c.isRepaired(f) {
			status = "repaired"
		} else if f.Accepted {
			status = "accepted"
		}
		g.Add(f.Code, status, withState(f, c.Table))
	}
	c.Grid(g)
}

// scope says what was checked, what was not, and how to check it again.
func (c chapter) scope() {
	c.Paragraph("Checked.", fmt.Sprintf("%s The audit ran at %s.", scopeOf(c.Table), c.clock(c.at)))
	var limits []string
	for _, skip := range c.Skipped {
		if skip.Check != "cause" || c.Totals.Copies > 0 {
			limits = append(limits, fmt.Sprintf("The %s check was skipped: %s.", words.Spaced(skip.Check), skip.Reason))
		}
	}
	c.List(slices.Concat(evidenceOf(c.Table), limits, c.Notes))
	if c.Owner != "" {
		c.Paragraph("Owner.", c.Owner)
	}
	c.Bill(c.BytesBilled)
	if c.Table.Command == "" {
		return
	}
	text := "This command reproduces the audit"
	if slices.ContainsFunc(c.plans, func(plan *dedupe.Plan) bool { return isApplied(plan) && !plan.OnFiles() }) {
		text += ". It reads the table as it is now, without the rows that the repair removed"
	}
	c.Paragraph("", text+":")
	c.Command(c.Table.Command)
}
