// Package report writes audits and plans for a terminal, a script or a reader.
// It needs nothing but the values that it is given.
package report

import (
	"io"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/layout"
)

// Format is a way of writing a result. Only the JSON is promised to keep its shape.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	Markdown Format = "markdown"
	// HTML is the markdown's report as one file, with its charts inside.
	HTML Format = "html"
	// JUnit and CSV are for audits alone.
	JUnit Format = "junit"
	CSV   Format = "csv"
)

// Options say how to write.
type Options struct {
	Format Format
	// Color and Fold suit the Table format to a terminal. They colour its verdicts, and break its long commands over lines.
	Color, Fold bool
	// Columns, unless 0, is the terminal's width. The Table format shows a wider table in parts.
	Columns int
	// PlanFile is where the plan is saved, for the commands that a plan suggests.
	PlanFile string
	// AuditedAt says when each table was audited, for a result that joins several audits.
	AuditedAt []time.Time
	// Chart, if set, gives markdown a table's chart: its file's name and a description, or "" for none.
	Chart func(audit.Table) (file, description string)
}

// Write writes an audit and the plans, if any, that were made for its tables.
func Write(w io.Writer, result audit.Result, plans []*dedupe.Plan, options Options) error {
	result.Tables = slices.Clone(result.Tables)
	for i, t := range result.Tables {
		result.Tables[i] = upgradeFromText(t)
	}
	switch options.Format {
	case JUnit:
		return writeJUnit(w, result)
	case CSV:
		return writeCSV(w, result)
	}
	whole := struct {
		audit.Result
		Plans []*dedupe.Plan `json:"plans,omitempty"`
	}{result, plans}
	onScreen := func(s *layout.Screen) {
		screen{s}.audits(result.Tables)
		for _, plan := range plans {
			screen{s}.plan(plan, options.PlanFile)
		}
	}
	onPage := func(p *layout.Page) { writePage(p, result, plans, options) }
	return layout.Write(w, string(options.Format), options.style(), whole, onScreen, onPage)
}

// WritePlan writes a plan. Its JSON is the plan's file.
func WritePlan(w io.Writer, plan *dedupe.Plan, options Options) error {
	result := audit.Result{GeneratedAt: plan.CreatedAt, Tables: []audit.Table{upgradeFromText(plan.Audit)}}
	onScreen := func(s *layout.Screen) { screen{s}.plan(plan, options.PlanFile) }
	onPage := func(p *layout.Page) { writePage(p, result, []*dedupe.Plan{plan}, options) }
	return layout.Write(w, string(options.Format), options.style(), plan, onScreen, onPage)
}

func (o Options) style() layout.Style {
	return layout.Style{Color: o.Color, Fold: o.Fold, Columns: o.Columns}
}

// screen adds the views of results to a layout.
type screen struct{ *layout.Screen }
