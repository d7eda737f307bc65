// Package discover works out what identifies a table's events, when they happened, and which columns its loader writes.
// It goes by the catalog, dbt, the names that loaders use and a sample of the rows, and then by exact audits, which have the last word.
package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/discover/dbt"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ledger"
)

// Request is a table to look at.
type Request struct {
	// Name is the table's, without its schema.
	Name   string
	Driver engine.Driver
	// Audit is how to audit it. The parts of its rule that the user gave are kept.
	Audit                              collect.Request
	KeyGiven, TimeGiven, DeliveryGiven bool
	// Declared is what a dbt project says of the table.
	Declared dbt.Table
	// Earlier, if set, is the rule under which the ledger's open findings were made.
	Earlier *ledger.Inferred
	// SampleOnly leaves out the audits. The rule is then the likeliest one, and a guess unless its key is said to name an event.
	SampleOnly bool
}

// Result is the audit by the chosen rule.
type Result struct {
	// Audit says why in its Inferred. If SampleOnly was asked for, it has the rule and no counts.
	Audit audit.Table
	// Unchecked, if set, says why the audit means nothing, and which flag would settle that.
	Unchecked string
	// Reading is what the audit covered, if it had a ledger and means something.
	Reading ledger.Reading
	// Columns are the table's, with the paths into them that are known.
	Columns []string
}

// Infer tries the likely keys in turn. The first under which rows were surely written twice wins, and otherwise the first that fits.
func Infer(ctx context.Context, request Request) (Result, error) {
	// A few days' rows may suggest another key than the whole table did, under which the findings would seem resolved.
	if request.Earlier != nil && len(request.Declared.Keys) == 0 && !request.SampleOnly {
		if result, err := auditAsEarlier(ctx, request); fault.KindOf(err) != fault.Input {
			return result, err
		}
	}
	s, err := newSearch(ctx, request)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	candidates := s.candidates()
	if s.SampleOnly || len(s.records) == 0 {
		return s.guess(ctx, candidates[0])
	}
	var best *trial
	for _, c := range candidates {
		tried, err := s.try(ctx, c)
		if c.where != "" && fault.KindOf(err) == fault.Input {
			s.Audit.Input.Notes = append(s.Audit.Input.Notes, fmt.Sprintf("%s That could not be checked: %v.", c.evidence, err))
			s.close()
			continue
		}
		if err != nil {
			return Result{}, err
		}
		if best == nil || tried.outcome > best.outcome {
			best = tried
		}
		if tried.outcome == repeats || (tried.namesEvent && tried.outcome >= fits) || tried.outcome == changeStream {
			break
		}
	}
	if best.outcome == alikeByChance {
		best = s.byRowID(best)
	}
	s.returnToSharedID(best)
	best, err = s.lookUnderNewIDs(ctx, best)
	if err != nil {
		return Result{}, err
	}
	return s.finish(ctx, best)
}

// auditAsEarlier audits by the ledger's rule. Its error is of kind fault.Input if that no longer fits the table.
func auditAsEarlier(ctx context.Context, request Request) (Result, error) {
	earlier, asked := request.Earlier, request.Audit
	asked.Input.Rule = earlier.Rule
	asked.Input.Rule.TZ = request.Audit.Input.Rule.TZ
	asked.Input.KeyIsGuess = earlier.Confidence == audit.ConfidenceLow
	asked.ChangedIfKnown = true
	if earlier.Rule.TimeColumn == "" {
		asked = asked.WithoutRange(noTimeColumn)
	}
	reader, err := request.Driver.Open(ctx, asked.Input.Origin, asked.Input.Rule)
	if err != nil {
		return Result{}, err
	}
	defer reader.Close()
	audited, err := collect.Audit(ctx, reader, asked)
	if err != nil {
		return Result{}, err
	}
	audited.Input.Hints.Clues.GeneratedBy = ""
	table := audit.Analyze(audited.Input, asked.Options)
	table.Inferred = &audit.Inferred{Confidence: earlier.Confidence,
		Evidence: []string{"An earlier scan chose this rule. It stands until the repeats that it found are resolved."}}
	columns := distinct(reader.Table().Names(), table.Key, table.DeliveryColumns)
	return Result{Audit: table, Reading: audited.Reading, Columns: columns}, nil
}

const noTimeColumn = "It has no time column, so all of it was checked."

// candidates puts what the user or dbt says before what the table suggests.
func (s *search) candidates() []candidate {
	if s.KeyGiven {
		return []candidate{{key: s.Audit.Input.Rule.Key, evidence: "The key was given.", declared: true, namesEvent: true}}
	}
	var all []candidate
	for _, key := range s.Declared.Keys {
		columns := s.spelled(key.Columns)
		isGenerated := slices.ContainsFunc(columns, func(name string) bool { return s.role(name).MayDiffer() })
		if len(columns) == len(key.Columns) && !isGenerated && !strings.Contains(key.Where, ";") {
			all = append(all, candidate{key: columns, evidence: key.Evidence, declared: true, namesEvent: true, where: key.Where})
		}
	}
	for _, c := range s.table.candidates() {
		if !slices.ContainsFunc(all, func(other candidate) bool { return slices.Equal(other.key, c.key) }) {
			all = append(all, c)
		}
	}
	return all
}

// byRowID falls back to an id that never repeats, for a table whose rows are alike only as often as chance has it.
func (s *search) byRowID(chance *trial) *trial {
	ids := where(s.names, func(name string) bool { return s.origin(name) == rowID })
	if len(ids) == 0 {
		return chance
	}
	evidence := fmt.Sprintf("Each row has its own %s. %s", ids[0], chance.notes[len(chance.notes)-1])
	return &trial{candidate: candidate{key: ids[:1], evidence: evidence}, outcome: fits, time: chance.time}
}

func (s *search) guess(ctx context.Context, c candidate) (Result, error) {
	t := &trial{candidate: c, time: s.time, outcome: doubtful}
	s.takeTimeFromKey(t)
	if c.namesEvent {
		t.outcome = fits
	}
	if s.SampleOnly {
		s.addOwner(t)
		in := s.Audit.Input
		in.Rule = s.rule(t, nil)
		return s.result(t, in), nil
	}
	return s.finish(ctx, t)
}

// finish audits by the chosen rule, unless a trial already has.
func (s *search) finish(ctx context.Context, t *trial) (Result, error) {
	if t.audited == nil || (!t.explain && t.audited.Table.Totals.ConflictingKeys > 0) {
		t.explain = true
		if err := s.audit(ctx, t); err != nil {
			return Result{}, err
		}
	}
	s.addOwner(t)
	// The most repeated keys are shown by their values, of which there may now be one more.
	if samples := t.audited.Table.Samples; len(samples) > 0 && len(samples[0].Key) < len(t.key) {
		if err := s.audit(ctx, t); err != nil {
			return Result{}, err
		}
	}
	result := s.result(t, t.audited.Input)
	isStale := slices.ContainsFunc(result.Audit.Findings, func(f audit.Finding) bool { return f.Code == "stale" })
	if result.Audit.Totals.Rows == 0 && !isStale {
		result.Reading = t.audited.Reading
		result.Unchecked = "there are no rows"
		if asked := result.Audit.RequestedRange; !asked.IsWhole() {
			result.Unchecked += fmt.Sprintf(" in %s; --all reads every day", asked)
		}
		return result, nil
	}
	switch t.outcome {
	case changeStream:
		result.Unchecked = fmt.Sprintf("%s holds only 1 and -1, as a change stream's sign does; if it is one, audit it with --key, "+
			"--diff-column and --arrival-column", result.Audit.LooksLike.DiffColumn)
	case alikeByChance, unfit:
		result.Unchecked = "no columns identify an event, so its equal rows may be separate events; audit it with --key if some do"
	case fits, doubtful, repeats:
		result.Reading = t.audited.Reading
	}
	return result, nil
}

// result judges the counts again by the final rule. Where no key repeats, setting the loader's columns aside changes no count.
func (s *search) result(t *trial, in audit.Input) Result {
	final := s.rule(t, distinct(s.namedDelivery(), t.delivery))
	if !s.DeliveryGiven && in.Totals.ConflictingKeys == 0 {
		in.Rule.DeliveryColumns, in.Rule.ArrivalColumn = distinct(final.DeliveryColumns, in.Rule.DeliveryColumns), final.ArrivalColumn
		in.Rule.LookbackDays = final.LookbackDays
	}
	if len(t.key) > len(in.Rule.Key) {
		in.Rule.Key = t.key
	}
	// The content has been searched for repeats too, so a generated key is not all that was checked.
	if !s.KeyGiven {
		in.Hints.Clues.GeneratedBy = ""
	}
	inferred := audit.Inferred{Confidence: audit.ConfidenceHigh}
	// A key with no repeats yet may be saved, and must not turn tomorrow's first return into a copy.
	ofReturn, mayReturn := s.doubtOfReturn(t, in.Rule.DeliveryColumns)
	switch {
	case t.outcome == fits && mayReturn:
		inferred.Confidence = audit.ConfidenceLow
		t.notes = append(t.notes, ofReturn)
	case t.outcome != fits && t.outcome != repeats:
		inferred.Confidence = audit.ConfidenceLow
	case t.declared:
		inferred.Confidence = audit.ConfidenceDeclared
	}
	inferred.Evidence = slices.Concat([]string{t.evidence}, t.notes, s.describeColumns(in.Rule, t))
	in.KeyIsGuess = inferred.Confidence == audit.ConfidenceLow
	table := audit.Analyze(in, s.Audit.Options)
	table.Inferred = &inferred
	return Result{Audit: table, Columns: s.names}
}
