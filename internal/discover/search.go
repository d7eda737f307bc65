package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mostRounds bounds the audits that one candidate may take, as its key grows and its loader's columns are found.
const mostRounds = 7

const noTimeInCommon = "They have no time in common, so they could be separate events or snapshots that are alike."

// search is the trial audits of one table.
type search struct {
	Request
	*table
	reader engine.Reader
}

// outcome is how a trial ended. A greater one is the better answer.
type outcome int

const (
	// unfit is a key that is mostly empty, or does not tell different rows apart.
	unfit outcome = iota
	alikeByChance
	// fits is a key with no copies.
	fits
	// doubtful has copies that may be separate events, and repeats has copies that cannot well be.
	doubtful
	changeStream
	repeats
)

// trial is a candidate, as its audits have amended it.
type trial struct {
	candidate
	time     string
	delivery []string
	// content lists what has turned out to be no loader's, whatever its name.
	content []string
	outcome outcome
	// notes are what the audits showed, and doubts why its copies may be separate events.
	notes, doubts []string
	// equalParts is set if its copies are so common, and so close, that they are the table's way of counting.
	equalParts bool
	// asBlock is set if its copies came as one load or in their first order, which chance would not do.
	asBlock bool
	// keepsConflicts is set if a few keys have several payloads, and only what a loader might write would tell those apart.
	keepsConflicts bool
	// audited is nil until the amended candidate has been audited. Its conflicts are explained only if explain is set.
	explain bool
	audited *collect.Audited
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
		request = request.WithoutRange("It has no time column, so all of it was checked.")
	}
	if _, tracksChanges := s.reader.(engine.Tracker); !tracksChanges && !request.ChangedSince.IsZero() {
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

// try audits by a candidate. Where its keys conflict, it adds to the key or to the delivery columns, and audits again.
func (s *search) try(ctx context.Context, c candidate) (*trial, error) {
	t := &trial{candidate: c, time: s.time, explain: s.hasSign()}
	switch {
	case convention.IsWholeRow(t.key):
		s.compareWholeRows(t)
	case t.namesEvent:
		t.delivery = s.namedDelivery()
	}
	for range mostRounds {
		n, groups, err := s.measure(ctx, t)
		if err != nil {
			return nil, err
		}
		if t.audited != nil && t.audited.Table.LooksLike.DiffColumn != "" {
			t.outcome = changeStream
			return t, nil
		}
		if len(groups) > 0 && s.amend(t, s.sortConflicts(t.key, groups, n)) {
			t.audited = nil
			continue
		}
		if t.audited == nil && n.Copies > 0 {
			if err := s.audit(ctx, t); err != nil {
				return nil, err
			}
			n = t.audited.Table.Totals
		}
		t.outcome = s.judge(t, n)
		if t.outcome != alikeByChance || !s.takeBack(t) {
			break
		}
	}
	return t, nil
}

// takeBack makes content again of one column that was set aside on a guess, as it has turned out to part separate events.
func (s *search) takeBack(t *trial) bool {
	guessed := where(t.delivery, func(name string) bool { return s.origin(name) != rowID && s.loaders.Writer(name) == "" })
	if len(guessed) == 0 || s.DeliveryGiven {
		return false
	}
	name := slices.MaxFunc(guessed, func(a, b string) int { return s.profiles[a].distinct - s.profiles[b].distinct })
	if slices.Contains(guessed, t.time) {
		name = t.time
	}
	t.notes = append(t.notes, fmt.Sprintf("So they are separate events, and %s is part of them.", name))
	if !convention.IsWholeRow(t.key) {
		t.key = distinct(t.key, []string{name})
	}
	t.delivery = except(t.delivery, []string{name})
	t.content = append(t.content, name)
	t.doubts, t.equalParts, t.audited = nil, false, nil
	return true
}

// measure counts a trial's repeats, and gives the rows of some conflicting keys. It needs no audit if the sample is the whole table.
func (s *search) measure(ctx context.Context, t *trial) (audit.Totals, [][]record, error) {
	rule := s.rule(t, t.delivery)
	if s.isWhole() && !t.explain && rule.Where == "" && len(except(rule.Key, s.names)) == 0 {
		n, groups := s.countRepeats(rule.Key, rule.DeliveryColumns)
		return n, groups, nil
	}
	if err := s.audit(ctx, t); err != nil {
		return audit.Totals{}, nil, err
	}
	n := t.audited.Table.Totals
	if n.ConflictingKeys == 0 {
		return n, nil, nil
	}
	groups, err := readConflicts(ctx, s.reader, *t.audited)
	return n, groups, err
}

// compareWholeRows makes a trial one with no key. It sets aside all that a loader might write, if there are rows enough to tell.
func (s *search) compareWholeRows(t *trial) {
	t.candidate = wholeRow()
	t.delivery = distinct(s.namedDelivery(), where(s.names, func(name string) bool { return s.origin(name) == rowID }))
	if len(s.records) < fewestRows {
		return
	}
	guessed := except(s.suspects(), t.delivery)
	t.delivery = distinct(t.delivery, guessed)
	if slices.Contains(guessed, s.time) {
		t.doubts = append(t.doubts, noTimeInCommon)
	} else if s.restsOnGuess(guessed) {
		t.doubts = append(t.doubts, fmt.Sprintf("They may differ in %s, which only looks like a loader's.", words.List(guessed, 3)))
	}
}

// amend changes a trial to account for its conflicts. It returns false if they are to stand.
func (s *search) amend(t *trial, c conflicts) bool {
	needsMore := c.areSeparateEvents() || (t.isContent && len(c.mixed) > 0)
	if t.namesEvent {
		needsMore = needsMore && !t.declared && (c.areVersions() || c.areSteps())
	}
	if needsMore {
		next := c.nextKeyColumn()
		switch {
		case next == "" || len(t.key) >= 5:
			s.compareWholeRows(t)
			return true
		case c.mayHideCopies(next):
			t.keepsConflicts = true
		default:
			t.notes = append(t.notes, fmt.Sprintf("Different rows share %s, as versions or the parts of a whole do, so %s is part of the key.",
				spell(t.key), next))
			t.key = append(slices.Clone(t.key), next)
			t.declared, t.namesEvent = false, false
			return true
		}
	}
	found := except(c.written, t.delivery)
	if len(found) == 0 || s.DeliveryGiven {
		return false
	}
	t.delivery = distinct(t.delivery, found)
	t.notes = append(t.notes, fmt.Sprintf("Rows with one key differ in %s, and are otherwise equal.", words.List(found, 6)))
	t.doubts = append(t.doubts, s.doubtsAbout(t, c)...)
	t.asBlock = c.ranAgain || c.cameAsBlock()
	t.equalParts = len(t.doubts) > 0 && c.areEqualParts()
	if kept := c.keptTime(); kept != "" && slices.Contains(found, t.time) && !s.TimeGiven {
		t.time = kept
	}
	return true
}

// doubtsAbout gives the readings on which rows that differ only in a loader's columns are separate events.
func (s *search) doubtsAbout(t *trial, c conflicts) (doubts []string) {
	isInsideEvent := len(t.key) == 1 && strings.Contains(t.key[0], ".")
	if t.namesEvent || isInsideEvent || s.loaders.IdentifiesMessage(t.key) {
		return nil
	}
	hasNewTime := slices.ContainsFunc(c.written, func(name string) bool { return s.profiles[name].shape == moment })
	byKnownLoader := !slices.ContainsFunc(c.written, func(name string) bool { return s.loaders.Writer(name) == "" })
	isSecondLoad := c.isLoadedAgain()
	if hasNewTime && c.keptTime() == "" && !byKnownLoader && !isSecondLoad {
		doubts = append(doubts, noTimeInCommon)
	}
	if slices.ContainsFunc(c.written, loader.IsUpdateName) && !isSecondLoad && (len(c.mixed) > 0 || len(c.alike) < fewestRows) {
		doubts = append(doubts, "They could be updates that changed nothing.")
	}
	if 2*c.totals.DuplicatedKeys > c.totals.DistinctKeys && s.restsOnGuess(c.written) {
		doubts = append(doubts, "Most rows are there again under another number, which could be a part's or a tenant's as well as a load's.")
	}
	if c.counter != "" {
		doubts = append(doubts, fmt.Sprintf("%s counts them, as it would count attempts or instalments.", c.counter))
	}
	if c.cameInOneLoad() && !isSecondLoad {
		doubts = append(doubts, "They were written together, so they could be equal parts of one whole, such as two tickets of one order.")
	}
	return doubts
}

// restsOnGuess reports columns of which one is taken for a load's by its values alone, with no time or name to bear that out.
func (s *search) restsOnGuess(written []string) bool {
	marks := where(written, func(name string) bool { return s.origin(name) != rowID })
	return len(marks) > 0 && !slices.ContainsFunc(marks, func(name string) bool {
		return s.origin(name) != loadMark || loadName.MatchString(name) || writerName.MatchString(name)
	})
}

// judge says what a trial's counts mean. If they have copies, it has been audited.
func (s *search) judge(t *trial, n audit.Totals) outcome {
	isID := len(t.key) == 1 && !convention.IsWholeRow(t.key) && s.profiles[t.key[0]].shape != moment && !t.isContent
	isID = isID || s.loaders.IdentifiesMessage(t.key)
	switch {
	case t.declared && t.namesEvent && n.Copies == 0:
		return fits
	case t.declared && t.namesEvent:
		return repeats
	case t.keepsConflicts && n.ConflictingKeys > n.Copies:
		t.notes = append(t.notes, "A few keys came again with other content, as corrections would, or copies that a loader has marked.")
		return doubtful
	case 2*n.KeylessRows > n.Rows, n.ConflictingKeys > 0 && n.Copies == 0 && !t.namesEvent:
		return unfit
	case n.Copies == 0:
		return fits
	case t.equalParts && !isConcentrated(t.audited.Table):
		t.notes = append(t.notes, "Equal rows are common and are written together, as the tickets of one order are.")
		return alikeByChance
	case !isID && !t.declared && !t.asBlock:
		switch s.weighChance(t.audited.Table) {
		case likeChance:
			t.notes = append(t.notes, fmt.Sprintf("%s another's content, about as many as chance would give.",
				words.Count(n.Copies, "row repeats", "rows repeat")))
			return alikeByChance
		case perhapsChance:
			t.doubts = append(t.doubts, "The rows are so plain that some would be alike by chance.")
		case beyondChance:
		}
	}
	if len(t.doubts) > 0 && !isConcentrated(t.audited.Table) {
		t.notes = append(t.notes, t.doubts...)
		return doubtful
	}
	return repeats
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
