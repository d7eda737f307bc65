package run

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/downstream"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// subjectOf reads the job's manifest, and has the audit fill in the table's name in its database. Files go by their own name.
func (j *Job) subjectOf(request *collect.Request) (*downstream.Subject, error) {
	file := engine.Listed{Name: sqlgen.Name{Table: filepath.Base(j.Origin.Source)}}
	subject := &downstream.Subject{Driver: j.driver(), Origin: j.Origin, Name: sqlgen.Name{Table: stemOf(file)}}
	request.Located = func(name sqlgen.Name) { subject.Name = name }
	var err error
	subject.Manifest, err = j.finder.Manifest(j.Manifest)
	return subject, err
}

// noteViews asks a table that is still open for what addDownstream will need. That asks again if this fails.
// Several tables share one answer instead.
func (j *Job) noteViews(ctx context.Context, reader engine.Reader, table audit.Table) {
	lister, canList := reader.(engine.ViewLister)
	if !canList || j.unattended || table.Status != audit.StatusFindings {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, downstream.Patience)
	defer cancel()
	if views, err := lister.Views(ctx); err == nil {
		j.views = &views
	}
}

// addDownstream lists what reads a table, once the ledger has had its say on the findings.
func (j *Job) addDownstream(ctx context.Context, table *audit.Table, subject downstream.Subject) {
	if table.Status != audit.StatusFindings {
		return
	}
	ctx, done := j.Work(ctx)
	defer done()
	subject.Views = j.views
	j.finder.Add(ctx, table, subject)
}

// addDownstream is Job's for one table of a scan, whose progress is already shown.
func (s *Scan) addDownstream(ctx context.Context, driver engine.Driver, listed engine.Listed, table *audit.Table) {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	name := sqlgen.Name{Schema: listed.Schema, Table: stemOf(listed)}
	s.finder.Add(ctx, table, downstream.Subject{Driver: driver, Origin: listed.Origin, Name: name, Manifest: s.manifest})
}

// downstreamNotes says, after an apply, that the repair has not reached what was built from the table.
func downstreamNotes(table audit.Table, planFile string) []string {
	var names []string
	for _, dependent := range table.Downstream {
		if dependent.Action != "none" {
			names = append(names, dependent.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("What was built from the table is not right yet: %s. For the steps, in order, run: %s",
		words.List(names, 5), words.Command("unreplay", "report", words.PathArgument(planFile)))}
}
