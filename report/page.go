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
	pageHoles     = 30
)

// writePage describes one table's story, or an overview and then each of several, for markdown and HTML alike.
func writePage(p *layout.Page, result audit.Result, plans []*dedupe.Plan, options Options) {
	p.ExplainTerms()
	all := stories(result, plans, options.AuditedAt)
	level := 1
	if len(all) != 1 {
		slices.SortStableFunc(all, func(a, b *story) int { return worstFirst(a.Table, b.Table) })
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
	if c.isIncident() || c.hasOpen("missing_rows") {
		title = "Incident report: "
	}
	c.Heading(c.level, title+c.Name)
	c.opening()
	c.summary()
	switch {
	case c.Status == audit.StatusFailed:
		c.findings()
		c.Bill(c.BytesBilled)
	case c.Status == audit.StatusUnchecked:
		c.List(evidenceOf(c.Table))
		c.findings()
	case len(c.Findings) == 0:
		c.chart()
		c.insights()
		c.repair()
		c.scope()
	case len(withoutTraffic(c.Table).Findings) == 0:
		c.days()
		c.insights()
		c.repair()
		c.section("How this was checked")
		c.scope()
	default:
		c.impact()
		charted := c.days()
		c.holes()
		c.timeline()
		c.actions()
		c.downstream()
		c.cause(charted)
		c.findings()
		c.insights()
		c.repair()
		c.section("How this was checked")
		c.scope()
	}
}

// chart shows the table's chart, and reports whether it has one.
func (c chapter) chart() bool { return c.Chart(c.Table, "", c.options.Chart) }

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
