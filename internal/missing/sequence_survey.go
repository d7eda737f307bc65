package missing

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// counterTotals are about all the rows that were read.
type counterTotals struct {
	// Broken counters have a hole, and Unanchored ones may go on before the rows that were read.
	Counters, Numbers, Broken, Unanchored int64
	Least, WidestSpan                     int64
}

// sequenceSurvey is what one pass over the rows tells.
type sequenceSurvey struct {
	counterTotals
	// numbered and undated count the rows that were read, and inRange and unnumbered those of the requested days.
	numbered, undated, inRange, unnumbered int64
	// unreadable is a value that is no whole number, if there is one.
	unreadable string
}

// sibling is a column beside an offset, with some of its values: two at least, if it has more than one.
type sibling struct {
	sqlgen.Column
	isTopic bool
	values  []string
}

// Columns lists those that a check reads, if the table has them.
func (s Sequence) Columns() []string {
	partitions, topics := loader.BesideOffset(s.Column)
	return slices.Concat([]string{s.Column}, s.By, partitions, topics)
}

func (c *sequenceCheck) findSiblings() {
	partitions, topics := loader.BesideOffset(c.sql.Column.Name)
	for _, name := range slices.Concat(topics, partitions) {
		if path, found := c.table.Source.Find(name); found {
			c.siblings = append(c.siblings, sibling{Column: path.Column, isTopic: slices.Contains(topics, name)})
		}
	}
}

// topicNamed returns the topic that every row names, or is empty.
func (c *sequenceCheck) topicNamed() string {
	for _, s := range c.siblings {
		if s.isTopic && len(s.values) == 1 {
			return s.values[0]
		}
	}
	return ""
}

// cheapDays are a billed table's from the day before the range, or nil if there is nothing to be spared.
func (c *sequenceCheck) cheapDays() sqlgen.Days {
	if !c.table.isBilled() || len(c.Days) == 0 || c.Days[0].From <= sqlgen.FirstDay {
		return nil
	}
	return sqlgen.Days{{From: c.Days[0].From - 1, To: sqlgen.LastDay}}
}

// surveyCheaply leaves the older days unread if every counter runs unbroken from before the range.
func (c *sequenceCheck) surveyCheaply(ctx context.Context) error {
	if days := c.cheapDays(); days != nil {
		err := c.surveyDays(ctx, days)
		if err != nil || c.survey.Broken+c.survey.Unanchored == 0 {
			return err
		}
	}
	return c.surveyDays(ctx, sqlgen.AllDays())
}

func (c *sequenceCheck) surveySQL(read sqlgen.Days) string {
	var columns []sqlgen.Column
	for _, s := range c.siblings {
		columns = append(columns, s.Column)
	}
	return c.sql.Survey(read, columns)
}

// ListSequenceStatements lists the statements of FindHoles or AskTopic on a billed table, without running any.
func ListSequenceStatements(table Side, sequence Sequence, asksTopic bool, request Request) (statements []Statement, err error) {
	c, err := newSequenceCheck(table, sequence, request)
	if err != nil {
		return nil, err
	}
	add := func(purpose, sql string, isCertain bool) {
		statements = append(statements, Statement{Purpose: purpose, SQL: sql, Meter: table.Reader.(engine.Metered), Certain: isCertain, Times: 1})
	}
	startsCheaply := !asksTopic && c.cheapDays() != nil
	if startsCheaply {
		add("Count the numbers of the range", c.surveySQL(c.cheapDays()), true)
	}
	add("Count the numbers of every day", c.surveySQL(sqlgen.AllDays()), !startsCheaply)
	if asksTopic {
		add("Find each partition's first and last row", c.sql.Ends(2*mostPartitions), true)
	} else {
		add("Count the holes", c.sql.Summary(mostRanges), false)
	}
	if asksTopic || c.ListPath != "" {
		add("List the holes", c.sql.Holes(), false)
	}
	return statements, nil
}

func (c *sequenceCheck) surveyDays(ctx context.Context, read sqlgen.Days) error {
	if len(c.Days) == 0 {
		return nil
	}
	progress.Step(ctx, "Count the numbers in "+c.sql.Column.Name)
	rows, err := engine.Select[struct {
		Kind   string
		Values engine.Row
	}](ctx, c.table.Reader, c.surveySQL(read))
	c.survey = sequenceSurvey{}
	clear(c.found.Rows)
	for _, row := range rows {
		if row.Kind == "day" {
			err = errors.Join(err, c.addSurveyedDay(row.Values))
			continue
		}
		all, decodeErr := engine.Decode[struct {
			Totals counterTotals
			Rest   []string
		}](row.Values)
		c.survey.counterTotals = all.Totals
		err = errors.Join(err, decodeErr)
	}
	return err
}

func (c *sequenceCheck) addSurveyedDay(values engine.Row) error {
	day, err := engine.Decode[struct {
		Date             audit.Date
		Rows, Unnumbered int64
		_, _, _          string
		Unreadable       string
		Siblings         []struct{ Least, Greatest string }
	}](values)
	if err != nil {
		return err
	}
	s := &c.survey
	s.numbered += day.Rows - day.Unnumbered
	if day.Date == sqlgen.Undated {
		s.undated = day.Rows
	}
	if c.Days.Contains(day.Date) {
		c.found.Rows[day.Date] = day.Rows
		s.inRange += day.Rows
		s.unnumbered += day.Unnumbered
		s.unreadable = max(s.unreadable, day.Unreadable)
	}
	for i, bounds := range day.Siblings {
		for _, value := range []string{bounds.Least, bounds.Greatest} {
			if value != "" && !slices.Contains(c.siblings[i].values, value) {
				c.siblings[i].values = append(c.siblings[i].values, value)
			}
		}
	}
	return nil
}

// checkSurvey refuses columns under which the answer would mean nothing.
func (c *sequenceCheck) checkSurvey() error {
	s, name := c.survey, c.sql.Column.Name
	switch {
	case s.unnumbered > 0 && s.numbered == 0:
		return fault.Inputf("no row of %s has %s%s; check the names, and a path's spelling and case",
			c.table.Source.Label, c.whatNumbersRow(), c.suchAsUnreadable())
	case float64(s.WidestSpan)*float64(s.Broken) > math.MaxInt64:
		return fault.Inputf("the numbers in %q are too far apart to be a counter's; to compare ids, use --against", name)
	case s.numbered > s.Numbers: // Only where numbers repeat can one counter fill another's holes.
		return c.checkNotMixed()
	}
	return nil
}

// checkNotMixed refuses to take several partitions or topics for one counter.
func (c *sequenceCheck) checkNotMixed() error {
	by := c.found.Missing.SequenceBy
	var mixed []string
	for _, s := range c.siblings {
		isItsLike := func(other sibling) bool { return other.isTopic == s.isTopic && slices.Contains(by, other.Name) }
		if len(s.values) > 1 && !slices.ContainsFunc(c.siblings, isItsLike) {
			mixed = append(mixed, s.Name)
		}
	}
	if len(mixed) == 0 {
		return nil
	}
	return fault.Inputf("%s counts anew for each value of %s, so the rows of one would hide the holes of another; give %s",
		c.sql.Column.Name, words.List(mixed, 2), words.Command("--sequence-by", words.CommaList(slices.Concat(mixed, by))))
}
