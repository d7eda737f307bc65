package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
)

// jobFor returns one table's job. The tables share the scan's passwords and its bill.
func (s *Scan) jobFor(driver engine.Driver, table engine.Listed) *Job {
	job := *s.Job
	job.Name = nameOf(table)
	job.Origin = table.Origin
	job.chosen = driver
	return &job
}

// inferenceFor returns all that is needed to infer one table's rule and audit it.
func (s *Scan) inferenceFor(driver engine.Driver, table engine.Listed) (discover.Request, error) {
	job := s.jobFor(driver, table)
	request, _, err := job.request()
	request.Memory = s.watch.recall(job)
	// Each table's repair needs files of its own.
	stem := fileStem(strings.TrimPrefix(table.Schema+"."+stemOf(table), "."))
	request.Input.Hints.PlanFile = safefile.FreeName(stem + ".plan.json")
	if folder, file := filepath.Split(request.Input.CleanedFile); strings.HasPrefix(file, "cleaned.") {
		request.Input.CleanedFile = folder + stem + "." + file
	}
	inference := discover.Request{Name: stemOf(table), Driver: driver, Audit: request}
	if entry := s.watch.entry(job); entry != nil {
		inference.Earlier = entry.Inferred
	}
	if known, found := s.manifest.Find(table.Schema, stemOf(table)); found {
		inference.Declared = known
	}
	return inference, cmp.Or(table.Failure, err)
}

var unsafeInName = regexp.MustCompile(`^-|[^\pL\pN._-]`)

// fileStem spells a table's name for a file. Two names that differ only in what it replaces stay apart.
func fileStem(name string) string {
	if !unsafeInName.MatchString(name) {
		return name
	}
	return fmt.Sprintf("%s-%04x", unsafeInName.ReplaceAllString(name, "_"), uint16(crc32.ChecksumIEEE([]byte(name))))
}

// scanTable gives a table's entry, whatever becomes of it. ctx is the run's, and --timeout is for each table.
func (s *Scan) scanTable(ctx context.Context, driver engine.Driver, table engine.Listed) discover.Result {
	billedBefore, hiddenBefore := s.billed(), s.hiddenBills()
	inference, err := s.inferenceFor(driver, table)
	var result discover.Result
	if err == nil && ctx.Err() == nil {
		limited, cancel := s.withTimeout(ctx)
		result, err = discover.Infer(limited, inference)
		cancel()
	}
	entry := result.Audit
	unread := audit.Input{Name: nameOf(table), Origin: table.Origin}
	switch {
	case entry.Status == "" && ctx.Err() != nil:
		entry = unchecked(failedTable(unread, ""), "the scan was interrupted")
	case errors.Is(err, engine.ErrOverCap):
		entry = unchecked(failedTable(unread, ""), "it does not fit in what is left of --max-bytes-billed; "+
			"raise that, or narrow the scan with --last or --tables")
	case fault.KindOf(err) == fault.Input:
		entry = unchecked(failedTable(unread, ""), strings.TrimSuffix(err.Error(), "."))
	case err != nil:
		entry = failedTable(unread, Explain(ctx, s.Spec, err))
	case result.Unchecked != "":
		entry = unchecked(entry, result.Unchecked)
	}
	if entry.Inferred == nil {
		entry.Inferred = &audit.Inferred{Confidence: audit.ConfidenceLow, Evidence: []string{"Its rows were not compared."}}
	}
	entry.Owner = cmp.Or(inference.Declared.Owner, s.Owner)
	entry.FailOn = s.FailOn
	if billedBefore != nil && s.hiddenBills() == hiddenBefore {
		entry.BytesBilled = new(*s.billed() - *billedBefore)
	}
	result.Audit = entry
	return result
}

// unchecked keeps a table's number of rows and the evidence, and drops the counts that rest on a key.
func unchecked(audited audit.Table, reason string) audit.Table {
	t := failedTable(audit.Input{Name: audited.Name, Origin: audited.Origin, Range: audited.RequestedRange}, "")
	t.Status = audit.StatusUnchecked
	t.Skipped = []audit.Skip{{Check: "duplicates", Reason: reason}}
	t.TimeColumn, t.TZ = audited.TimeColumn, audited.TZ
	t.Totals.Rows = audited.Totals.Rows
	t.Inferred = audited.Inferred
	return t
}
