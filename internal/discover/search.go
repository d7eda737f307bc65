package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// search is the trial audits of one table.
type search struct {
	Request
	*table
	reader engine.Reader
	// sharedID is the first id that a trial found different rows to share by mistake, or empty.
	sharedID string
}

func newSearch(ctx context.Context, request Request) (*search, error) {
	s := &search{Request: request}
	given := request.Audit.Input.Rule
	rule := audit.Rule{TZ: given.TZ, Key: []string{convention.WholeRowKey}, Nulls: given.Nulls}
	if s.TimeGiven {
		rule.TimeColumn = given.TimeColumn
	}
	var err error
	s.reader, err = s.Driver.Open(ctx, s.Audit.Input.Origin, rule)
	if fault.KindOf(err) == fault.Input && !convention.IsWholeRow(given.Key) {
		// Only the name of a column tells a file's header from a title above it.
		rule.TimeColumn = cmp.Or(rule.TimeColumn, given.Key[0])
		s.reader, err = s.Driver.Open(ctx, s.Audit.Input.Origin, rule)
	}
	if err != nil {
		return nil, err
	}
	keys, err := engine.KeysOf(ctx, s.reader)
	var rows sample
	if err == nil {
		rows, err = readFirstRows(ctx, s.reader)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.table = newTable(s.Name, rows, keys, s.Declared.LoadedAt)
	if s.TimeGiven {
		s.time = given.TimeColumn
	}
	return s, nil
}

func (s *search) close() {
	if s.reader != nil {
		_ = s.reader.Close() // It was only read.
		s.reader = nil
	}
}

// spelled returns those of the names that the table has, as it spells them.
func (s *search) spelled(names []string) (found []string) {
	for _, name := range names {
		if i := words.Match(name, s.names); i >= 0 {
			found = append(found, s.names[i])
		}
	}
	return found
}

// rule sets aside those of the delivery columns that are not in the key, unless the user named some.
func (s *search) rule(t *trial, delivery []string) audit.Rule {
	rule := s.Audit.Input.Rule
	rule.Key = t.key
	rule.TimeColumn = t.time
	if t.where != "" {
		rule.Where = t.where
	}
	if s.DeliveryGiven {
		return rule
	}
	rule.DeliveryColumns = except(delivery, t.key, t.content)
	if len(rule.DeliveryColumns) == len(s.names) {
		rule.DeliveryColumns = nil
	}
	// An arrival orders the copies, so every value of it must be readable.
	for _, name := range rule.DeliveryColumns {
		p := s.profiles[name]
		if s.role(name) == loader.Arrival && rule.ArrivalColumn == "" && (p.shape == moment || p.shape == decimal || len(s.records) == 0) {
			rule.ArrivalColumn = name
		}
	}
	return rule
}

// audit runs a trial's audit. A time that cannot be read is no reason to leave the keys unchecked.
func (s *search) audit(ctx context.Context, t *trial) (err error) {
	request := s.Audit
	request.AddHistory = nil
	request.Input.Rule = s.rule(t, t.delivery)
	request.Needs.OptionalTime = false
	request.SkipConflicts = !t.explain
	if t.time == "" && !s.TimeGiven {
		request = request.WithoutRange(noTimeColumn)
	}
	_, tracksParts := engine.WrittenSince(s.reader, request.ChangedSince)
	if _, tracksChanges := s.reader.(engine.Tracker); !tracksChanges && !tracksParts && !request.ChangedSince.IsZero() {
		request = s.byArrival(request, t)
	}
	// Text is read by a rule, so it is opened anew for each.
	if _, isText := s.reader.(engine.Sparse); isText || s.reader == nil {
		s.close()
		s.reader, err = s.Driver.Open(ctx, request.Input.Origin, request.Input.Rule)
		if err != nil {
			return err
		}
	}
	audited, err := collect.Audit(ctx, s.reader, request)
	if fault.KindOf(err) == fault.Input && t.time != "" && t.where == "" && !s.TimeGiven {
		t.notes = append(t.notes, fmt.Sprintf("%s was not used as the time: %v.", t.time, err))
		t.time = ""
		return s.audit(ctx, t)
	}
	if err == nil {
		audited.NarrowPlan(s.reader, request.Options)
	}
	t.audited = &audited
	return err
}

// byArrival lets a request find the days that have changed, or else makes it one for all days.
func (s *search) byArrival(request collect.Request, t *trial) collect.Request {
	arrival := s.rule(t, s.namedDelivery()).ArrivalColumn
	if arrival == "" || s.profiles[arrival].shape != moment {
		return request.WithoutRange("No column says when its rows landed, so all of it was checked.")
	}
	t.delivery = distinct([]string{arrival}, t.delivery)
	request.Input.Rule = s.rule(t, t.delivery)
	return request
}

// describeColumns gives the evidence for the time and for the delivery columns that no repeat has shown.
func (s *search) describeColumns(rule audit.Rule, t *trial) (evidence []string) {
	switch {
	case rule.TimeColumn == "":
		evidence = append(evidence, "No column holds the time of an event.")
	case s.role(rule.TimeColumn).MayDiffer():
		evidence = append(evidence, fmt.Sprintf("Its only time is the loader's %s.", rule.TimeColumn))
	case !s.TimeGiven:
		evidence = append(evidence, fmt.Sprintf("%s is the likeliest time of the event.", rule.TimeColumn))
	}
	named := except(rule.DeliveryColumns, s.keys.Generated, except(t.delivery, s.namedDelivery()))
	if place := s.fileLines; slices.Contains(named, place.line) && !s.DeliveryGiven {
		evidence = append(evidence, fmt.Sprintf("%s and %s are the file and the line that each row was loaded from.", place.file, place.line))
		named = except(named, []string{place.file, place.line})
	}
	if len(named) > 0 && !s.DeliveryGiven {
		writer := "a loader"
		if len(s.loaders.Loaders) > 0 {
			writer = words.List(s.loaders.Loaders, 3)
		}
		evidence = append(evidence, fmt.Sprintf("By their names, %s writes %s.", writer, words.List(named, 8)))
	}
	if generated := except(s.keys.Generated, rule.Key); len(generated) > 0 {
		evidence = append(evidence, fmt.Sprintf("The table makes a new %s for each row, so that could never repeat.", words.List(generated, 3)))
	}
	return evidence
}
