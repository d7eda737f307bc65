// Package discover works out a table's key, time and delivery columns, from its catalog, its names and trial audits.
// Its answer is a proposal, for a person to confirm.
package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Request is a table to look at.
type Request struct {
	// Name is the table's, without its schema.
	Name string
	// Audit is the trial. The parts of its rule that the user gave are kept.
	Audit                              collect.Request
	KeyGiven, TimeGiven, DeliveryGiven bool
	Driver                             engine.Driver
}

// Proposal is a rule, and why.
type Proposal struct {
	Rule audit.Rule
	// Loaders were recognised. Rejected are the keys that did not fit, and Generated the columns that are made for each row.
	Loaders, Rejected, Generated []string
	// Withheld look like a loader's columns, but setting them aside could make separate events look like copies.
	Withheld []string
	// Trial says what an audit made of the rule.
	Trial     string
	LooksLike audit.Resemblance
}

// search is the trial audits of one table.
type search struct {
	Request
	schema
	// times are the candidates that are left. The last is no time at all.
	times []string
}

// Propose takes the first key that an audit bears out.
func Propose(ctx context.Context, request Request) (Proposal, error) {
	s := &search{Request: request}
	billed, err := s.readSchema(ctx)
	if err != nil {
		return Proposal{}, err
	}
	s.Audit.AddHistory = nil
	s.Audit.Needs.OptionalTime = false
	s.times = append(s.candidateTimes(), "")
	keys := append(s.candidateKeys(!billed), []string{convention.WholeRowKey})
	if s.KeyGiven {
		keys = [][]string{s.Audit.Input.Rule.Key}
	}
	if s.TimeGiven {
		s.times = []string{s.Audit.Input.Rule.TimeColumn}
	}
	p := Proposal{Loaders: s.loaders.Loaders, Generated: distinct(s.keys.Generated, s.loaders.With(loader.RowID))}
	if billed {
		p.Rule = s.rule(keys[0], s.deliveryColumns())
		p.Trial = "Nothing: on BigQuery the columns are chosen by name alone, as a query would be billed."
		return p, nil
	}
	chosen, err := s.chooseKey(ctx, keys, &p)
	if err != nil {
		return p, err
	}
	return s.chooseDelivery(ctx, chosen, p)
}

func (s *search) readSchema(ctx context.Context) (billed bool, err error) {
	given := s.Audit.Input.Rule
	// The names tell a header from a title.
	reader, err := s.Driver.Open(ctx, s.Audit.Input.Origin, audit.Rule{TZ: given.TZ, Key: given.Key, TimeColumn: given.TimeColumn})
	if err != nil {
		return false, err
	}
	defer reader.Close()
	s.schema = schema{name: s.Name, columns: reader.Table().Columns, loaders: loader.Recognize(reader.Table().Names())}
	s.keys, err = engine.KeysOf(ctx, reader)
	_, billed = reader.(engine.Metered)
	return billed, err
}

// rule sets aside those of the delivery columns that are not in the key, unless the user named some.
func (s *search) rule(key, delivery []string) audit.Rule {
	rule := s.Audit.Input.Rule
	rule.Key = key
	rule.TimeColumn = s.times[0]
	if s.DeliveryGiven {
		return rule
	}
	rule.DeliveryColumns = slices.DeleteFunc(distinct(delivery), func(name string) bool { return slices.Contains(key, name) })
	arrivals := s.matching(func(c sqlgen.Column) bool {
		return c.Kind != sqlgen.KindOther && s.loaders.Role(c.Name) == loader.Arrival
	})
	if len(rule.DeliveryColumns) > 0 && slices.Contains(arrivals, rule.DeliveryColumns[0]) {
		rule.ArrivalColumn = rule.DeliveryColumns[0]
	}
	return rule
}

// try audits by a key, and moves on from a time column in which no time can be read.
func (s *search) try(ctx context.Context, key, delivery []string) (collect.Audited, error) {
	request := s.Audit
	request.Input.Rule = s.rule(key, delivery)
	reader, err := s.Driver.Open(ctx, request.Input.Origin, request.Input.Rule)
	if err != nil {
		return collect.Audited{}, err
	}
	trial, err := collect.Audit(ctx, reader, request)
	_ = reader.Close() // It was only read.
	n := trial.Table.Totals
	if err == nil && n.Rows > 0 && n.UndatedRows == n.Rows && len(s.times) > 1 {
		s.times = s.times[1:]
		return s.try(ctx, key, delivery)
	}
	return trial, err
}

// chooseKey tries the keys with nothing set aside, so that the rows can show what their repeats are.
func (s *search) chooseKey(ctx context.Context, keys [][]string, p *Proposal) (collect.Audited, error) {
	trial, err := s.try(ctx, keys[0], nil)
	better := trial.Clues.BetterKey
	switch {
	case err != nil || len(keys) == 1:
		return trial, err
	case len(better) > len(keys[0]) && trial.Table.LooksLike == audit.Resemblance{}:
		return s.chooseKey(ctx, append([][]string{better}, keys[1:]...), p)
	case !fits(trial):
		p.Rejected = append(p.Rejected, strings.Join(keys[0], " + "))
		return s.chooseKey(ctx, keys[1:], p)
	case trial.Table.Totals.DuplicatedKeys > 0:
		return trial, nil
	}
	// A key that never repeats may be a serial number that hides the repeats of another.
	for _, key := range keys[1 : len(keys)-1] {
		other, err := s.try(ctx, key, nil)
		if err != nil {
			return other, err
		}
		if other.Clues.AreCopies && len(keys[0]) == 1 && slices.Contains(other.Clues.LoaderColumns, keys[0][0]) {
			p.Generated = distinct(p.Generated, keys[0])
			return other, nil
		}
	}
	return trial, nil
}

// fits reports whether an audit bears out its key: it is filled in, and mostly means one event or its versions.
func fits(trial collect.Audited) bool {
	n := trial.Table.Totals
	isFilled := n.Rows == 0 || 2*n.KeylessRows < n.Rows
	isExplained := trial.Clues.AreCopies || trial.Table.LooksLike != audit.Resemblance{}
	return isFilled && (isExplained || 4*n.ConflictingKeys <= n.DistinctKeys)
}

// chooseDelivery sets the loader's columns aside, unless the rows that would then be copies may be separate events.
func (s *search) chooseDelivery(ctx context.Context, trial collect.Audited, p Proposal) (Proposal, error) {
	key, clues := trial.Table.Key, trial.Clues
	p.LooksLike = trial.Table.LooksLike
	delivery := s.deliveryColumns()
	switch {
	case clues.AreCopies:
		delivery = distinct(delivery, clues.LoaderColumns)
	case (len(clues.LoaderColumns) > 0 || clues.SharedKeys > 0) && !convention.IsWholeRow(key):
		p.Withheld = s.rule(key, delivery).DeliveryColumns
		delivery = nil
	}
	if len(delivery) > 0 && !s.DeliveryGiven {
		var err error
		trial, err = s.try(ctx, key, delivery)
		if err != nil {
			return p, err
		}
	}
	p.Rule = s.rule(key, delivery)
	n := trial.Table.Totals
	switch {
	case p.LooksLike.DiffColumn != "":
		p.Trial = "The keys repeat as a change stream's do. Until the file says that it is one, do not repair it."
	case p.LooksLike.RevisionColumn != "":
		p.Trial = "The keys repeat as revisions do."
	default:
		p.Trial = fmt.Sprintf("With these, %s have %s, %s and %s.", words.Rows(n.Rows), words.Count(n.DistinctKeys, "key", "keys"),
			words.Copies(n.Copies), words.Count(n.ConflictingKeys, "conflict", "conflicts"))
	}
	return p, nil
}
