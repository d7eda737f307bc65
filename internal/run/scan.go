package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/discover/dbt"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// ScanOptions are what a scan is given besides its Spec.
type ScanOptions struct {
	// Tables and Exclude are patterns, for names with or without their schema.
	Tables, Exclude []string
	// WriteConfig is the path of the configuration to write.
	WriteConfig string
}

// Scan is the check of every table of a source. Its own Job has the settings of the whole run.
type Scan struct {
	*Job
	options  ScanOptions
	manifest *dbt.Manifest
	tables   []engine.Listed
}

// Scan checks the settings, and lists the tables.
func (j *Job) Scan(ctx context.Context, options ScanOptions) (_ *Scan, err error) {
	s := &Scan{Job: j, options: options}
	if err := s.check(ctx); err != nil {
		return nil, err
	}
	// Recognizing a DuckDB file again would drop the lock on it.
	j.chosen = j.driver()
	s.manifest, err = j.finder.Manifest(j.Manifest)
	if err != nil {
		return nil, err
	}
	ctx, done := j.Work(ctx)
	defer done()
	progress.Step(ctx, "List the tables")
	all, err := j.driver().Tables(ctx, j.Origin)
	if errors.Is(err, engine.ErrUnknownSource) {
		return nil, j.unknownSource()
	}
	if err != nil {
		return nil, err
	}
	return s, s.choose(all)
}

// check refuses what would otherwise fail every table, or come to light only after the work.
func (s *Scan) check(ctx context.Context) error {
	now, err := s.Clock()
	if err != nil {
		return err
	}
	_, rangeErr := s.Days(audit.DateOf(now))
	_, sinceErr := s.Since(now)
	if err := cmp.Or(s.Check(), rangeErr, sinceErr); err != nil {
		return err
	}
	switch {
	case s.driver() == nil:
		return s.unknownSource()
	case s.Origin.Source == fileset.Stdin:
		return errStdinOnce
	case s.options.WriteConfig != "" && safefile.Exists(s.options.WriteConfig):
		return fault.Inputf("%s already exists, and a scan never overwrites one; name another file", s.options.WriteConfig)
	}
	outputs := []Output{{"--output", s.Output}, {"--save", s.Save}, {"--ledger", s.Ledger}, {"--write-config", s.options.WriteConfig}}
	return cmp.Or(s.checkSettingsSuit(), s.CheckOutputs(ctx, s.inputs(), outputs...))
}

// choose keeps the tables that are asked for. A pattern that matches none is an error, as its table would go unchecked in silence.
func (s *Scan) choose(all []engine.Listed) error {
	var names []string
	for _, table := range all {
		names = append(names, nameOf(table))
		if (len(s.options.Tables) == 0 || matches(table, s.options.Tables...)) && !matches(table, s.options.Exclude...) {
			s.tables = append(s.tables, table)
		}
	}
	for _, pattern := range s.options.Tables {
		if !slices.ContainsFunc(all, func(table engine.Listed) bool { return matches(table, pattern) }) {
			return fault.Inputf("no table of %s matches %q. %s", s.Origin.Source, pattern, words.Suggest(pattern, names))
		}
	}
	switch {
	case len(all) == 0:
		return fault.Inputf("%s has no tables; a scan leaves out views, which unreplay audit can check one by one", s.Origin.Source)
	case len(s.tables) == 0:
		return fault.Inputf("--exclude leaves no table of %s to scan", s.Origin.Source)
	}
	return nil
}

func nameOf(table engine.Listed) string {
	if table.Schema == "" {
		return table.Table
	}
	return table.String()
}

// stemOf is a table's name without its schema, or a file's without its extension.
func stemOf(table engine.Listed) string {
	if table.Schema == "" {
		return strings.TrimSuffix(table.Table, fileset.Ext(table.Table))
	}
	return table.Table
}

func matches(table engine.Listed, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return words.Fits(pattern, nameOf(table)) || words.Fits(pattern, stemOf(table))
	})
}

// Run returns an entry for each table, as one that fails stops no other. After an interrupt, those that were not reached are unchecked.
func (s *Scan) Run(ctx context.Context) ([]audit.Table, error) {
	shown, stop := s.showProgress(ctx)
	defer stop()
	driver := s.driver()
	if scanner, ok := driver.(engine.Scanner); ok {
		scanning, release, err := scanner.ForScan(ctx, s.Origin)
		if err != nil {
			return nil, err
		}
		defer release()
		driver = scanning
	}
	scanned := make([]discover.Result, len(s.tables))
	var workers errgroup.Group
	workers.SetLimit(max(1, driver.About().AtOnce))
	order := s.cheapestFirst(shown)
	for place, i := range order {
		workers.Go(func() error {
			progress.Step(shown, fmt.Sprintf("%d of %d, %s", place+1, len(s.tables), nameOf(s.tables[i])))
			scanned[i] = s.scanTable(ctx, driver, s.tables[i])
			return nil
		})
	}
	_ = workers.Wait() // A table's failure is in its entry.
	// Offsets come second, so that they use up no cap that another table's copies need.
	hasFailed := make([]bool, len(s.tables))
	for _, i := range order {
		workers.Go(func() error {
			hasFailed[i] = !s.scanOffsets(ctx, s.jobFor(driver, s.tables[i]), &scanned[i])
			return nil
		})
	}
	_ = workers.Wait()
	var unfinished []string
	results := make([]audit.Table, len(s.tables))
	for i := range results {
		results[i] = scanned[i].Audit
		s.watch.settle(ctx, s.jobFor(driver, s.tables[i]), &results[i], scanned[i].Reading)
		s.addDownstream(shown, driver, s.tables[i], &results[i])
		if results[i].Status == audit.StatusFailed || hasFailed[i] {
			unfinished = append(unfinished, results[i].Name)
		}
	}
	return results, cmp.Or(ctx.Err(), unfinishedError(unfinished, len(results)))
}
