package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/missing"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// sequenceCheck is the check of a scanned table's offsets, under the rule and the range of its audit.
func (s *Scan) sequenceCheck(job *Job, sequence missing.Sequence, audited audit.Table) (*missingCheck, error) {
	err := errors.Join(job.Setting("sequence-column").Set(sequence.Column), job.Setting("sequence-by").Set(words.CommaList(sequence.By)))
	request, _, requestErr := job.request()
	request.Memory = s.watch.recall(job)
	request.Input.Rule = audited.Rule
	request.Input.Rule.Where = "" // It is that of a test of the key, and the rows that it leaves out have arrived.
	request.Input.Range = audited.RequestedRange
	request.Needs = collect.Needs{OptionalTime: true}
	return &missingCheck{job, request}, errors.Join(err, requestErr)
}

// scanOffsets adds the holes in a table's offsets, if it has any. It reports whether that ran to its end or was not needed.
func (s *Scan) scanOffsets(ctx context.Context, job *Job, scanned *discover.Result) (isDone bool) {
	entry := &scanned.Audit
	sequence, hasOffsets := missing.GuessSequence(scanned.Columns)
	if !hasOffsets || entry.Status == audit.StatusFailed || entry.Status == audit.StatusUnchecked {
		return true
	}
	billedBefore := s.billed()
	check, err := s.sequenceCheck(job, sequence, *entry)
	var found missing.Found
	if err == nil {
		limited, cancel := s.withTimeout(ctx)
		found, err = check.findHoles(limited, sequence)
		cancel()
	}
	if entry.BytesBilled != nil {
		*entry.BytesBilled += *s.billed() - *billedBefore
	}
	skip := func(reason string) {
		entry.Skipped = append(entry.Skipped, audit.Skip{Check: "missing", Reason: reason})
	}
	switch {
	case err == nil:
		found.AddTo(entry)
		scanned.Reading.Comparison = job.comparison(found, entry.RequestedRange, check.request.Options.Now)
	case errors.Is(err, missing.ErrNotCounter):
		entry.Notes = append(entry.Notes, fmt.Sprintf("%s was not searched for holes, as %v. If they do, run audit missing with %s.",
			sequence.Column, err, sequenceFlags(sequence)))
	case errors.Is(err, engine.ErrOverCap):
		skip(fmt.Sprintf("the search for holes in %s does not fit in what is left of --max-bytes-billed", sequence.Column))
	case fault.KindOf(err) == fault.Input:
		skip(err.Error())
	default:
		missing.AddFailure(entry, Explain(ctx, s.Spec, err))
		return false
	}
	return true
}

// priceOffsets adds what scanOffsets would cost.
func (s *Scan) priceOffsets(ctx context.Context, job *Job, reader engine.Reader, likeliest discover.Result, estimate *Estimate) error {
	sequence, hasOffsets := missing.GuessSequence(likeliest.Columns)
	if !hasOffsets {
		return nil
	}
	check, err := s.sequenceCheck(job, sequence, likeliest.Audit)
	if err != nil {
		return err
	}
	return estimate.addSequence(ctx, reader, *check, job.Name+": ")
}
