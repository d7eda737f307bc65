// Package report writes audits and plans for a terminal, a script or a reader.
// It needs nothing but the values that it is given.
package report

import (
	"fmt"
	"io"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/layout"
	"github.com/unreplay/unreplay/internal/words"
)

// Format is a way of writing a result. Only the JSON is promised to keep its shape.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	Markdown Format = "markdown"
	// JUnit and CSV are for audits alone.
	JUnit Format = "junit"
	CSV   Format = "csv"
)

// Options say how to write.
type Options struct {
	Format Format
	// PlanFile is where the plan is saved, for the commands that a plan suggests.
	PlanFile string
	// AuditedAt says when each table was audited, for a result that joins several audits.
	AuditedAt []time.Time
	// Chart, if set, gives markdown a table's chart: its file's name and a description, or "" for none.
	Chart func(audit.Table) (file, description string)
}

// Write writes an audit and the plans, if any, that were made for its tables.
func Write(w io.Writer, result audit.Result, plans []*dedupe.Plan, options Options) error {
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
	return write(w, options.Format, whole, func(s *screen) {
		s.audits(result.Tables)
		for _, plan := range plans {
			s.plan(plan, options.PlanFile)
		}
	}, func(p *page) { p.report(result, plans, options) })
}

// WritePlan writes a plan. Its JSON is the plan's file.
func WritePlan(w io.Writer, plan *dedupe.Plan, options Options) error {
	result := audit.Result{SchemaVersion: audit.SchemaVersion, GeneratedAt: plan.CreatedAt, Tables: []audit.Table{plan.Audit}}
	return write(w, options.Format, plan, func(s *screen) { s.plan(plan, options.PlanFile) },
		func(p *page) { p.report(result, []*dedupe.Plan{plan}, options) })
}

func write[Value any](w io.Writer, format Format, value Value, onScreen func(*screen), onPage func(*page)) error {
	var text string
	switch format {
	case JSON:
		return words.WriteJSON(w, value)
	case Markdown:
		var p page
		onPage(&p)
		text = p.String()
	case Table, "":
		var s screen
		onScreen(&s)
		text = s.String()
	default:
		return fmt.Errorf("there is no report format %q", format)
	}
	_, err := io.WriteString(w, text)
	return err
}

// screen and page add the views of results to a layout.
type (
	screen struct{ layout.Screen }
	page   struct{ layout.Page }
)
