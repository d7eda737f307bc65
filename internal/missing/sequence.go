package missing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mostRanges bounds the ranges of a result.
const mostRanges = 1000

// Sequence names a column that counts, and those within whose values it does.
type Sequence struct {
	Column string
	By     []string
	// IsGuess is set if only their names say that they count. A check then gives ErrNotCounter if their values say otherwise.
	IsGuess bool
}

// sequenceCheck is a search for holes that is under way.
type sequenceCheck struct {
	Request
	table Side
	sql   sqlgen.Sequence
	// siblings are the columns of a partition and a topic that stand beside an offset.
	siblings []sibling
	survey   sequenceSurvey
	found    Found
}

// hole is a run of numbers that a counter skips. Its times are those of the rows on either side.
type hole struct {
	Counter       string
	From, To      int64
	Before, After time.Time
	Day           audit.Date
	IsRecent      bool
}

func (h hole) size() int64 { return h.To - h.From + 1 }

// FindHoles finds the numbers that a table's counters skip.
func FindHoles(ctx context.Context, table Side, sequence Sequence, request Request) (Found, error) {
	c, err := newSequenceCheck(table, sequence, request)
	if err != nil {
		return Found{}, err
	}
	if err := c.surveyCheaply(ctx); err != nil {
		return Found{}, err
	}
	if sequence.IsGuess && c.survey.repeatsLikeLabel() {
		return Found{}, ErrNotCounter
	}
	if err := c.checkSurvey(); err != nil {
		return Found{}, err
	}
	holes, err := c.summarize(ctx)
	if err != nil {
		return Found{}, err
	}
	if sequence.IsGuess && c.stridesLikePages(holes) {
		return Found{}, ErrNotCounter
	}
	if holes > 0 {
		c.found.Findings = append(c.found.Findings, c.gapsFinding(holes))
	}
	c.noteUncheckedRows()
	return c.found, c.listHoles(ctx)
}

func newSequenceCheck(table Side, sequence Sequence, request Request) (*sequenceCheck, error) {
	c := &sequenceCheck{Request: request, table: table}
	c.found = Found{Rows: map[audit.Date]int64{}, Lacking: map[audit.Date]int64{}}
	c.sql = sqlgen.Sequence{Source: table.Source, Days: request.Days, Now: request.Now, Grace: request.Grace}
	column, err := c.find("--sequence-column", sequence.Column)
	if err != nil {
		return nil, err
	}
	if column.Kind != sqlgen.KindNumber && column.Kind != sqlgen.KindText {
		return nil, fault.Inputf("column %q is %s, and --sequence-column needs whole numbers", column.Name, column.Type)
	}
	c.sql.Column = column
	missing := &c.found.Missing
	missing.SequenceColumn = column.Name
	for _, name := range sequence.By {
		by, err := c.find("--sequence-by", name)
		if err != nil {
			return nil, err
		}
		if by.Name == column.Name || slices.Contains(missing.SequenceBy, by.Name) {
			return nil, fault.Inputf("%q is named twice; --sequence-by takes the other columns, such as the partition", by.Name)
		}
		c.sql.By = append(c.sql.By, by)
		missing.SequenceBy = append(missing.SequenceBy, by.Name)
	}
	c.findSiblings()
	return c, nil
}

func (c *sequenceCheck) find(flag, name string) (sqlgen.Column, error) {
	source := c.table.Source
	path, found := source.Find(name)
	if !found {
		return sqlgen.Column{}, fault.Inputf("%s has no column %q; name another with %s. %s",
			source.Label, name, flag, words.Suggest(name, source.Names()))
	}
	return path.Column, nil
}

// summarize counts the missing numbers and keeps the largest holes. It returns how many holes there are.
func (c *sequenceCheck) summarize(ctx context.Context) (holes int64, err error) {
	if c.survey.Broken == 0 {
		return 0, nil
	}
	progress.Step(ctx, "Find the holes in "+c.sql.Column.Name)
	rows, err := engine.Select[struct {
		Kind string
		Hole hole
	}](ctx, c.table.Reader, c.sql.Summary(mostRanges))
	if err != nil {
		return 0, err
	}
	var recent int64
	for _, row := range rows {
		// A day's row has its counts where a hole has its ends.
		dayHoles, dayNumbers := row.Hole.From, row.Hole.To
		switch {
		case row.Kind == "hole":
			c.found.Missing.Ranges = append(c.found.Missing.Ranges, c.rangeOf(row.Hole))
		case row.Hole.IsRecent:
			recent += dayNumbers
		default:
			holes += dayHoles
			c.found.Missing.Rows += dayNumbers
			c.found.Lacking[row.Hole.Day] += dayNumbers
		}
	}
	c.sortRanges()
	if recent > 0 {
		c.note("Not counted: %s next to rows newer than --grace, which may still be on their way.", spellNumbers(recent))
	}
	return holes, nil
}

// eachHole visits every hole in order, the recent ones too.
func (c *sequenceCheck) eachHole(ctx context.Context, visit func(hole) error) error {
	if c.survey.Broken == 0 {
		return nil
	}
	return engine.Stream(ctx, c.table.Reader, c.sql.Holes(), func(row engine.Row) error {
		h, err := engine.Decode[hole](row)
		if err != nil {
			return err
		}
		return visit(h)
	})
}

// valuesOf splits a counter into its values of --sequence-by.
func (c *sequenceCheck) valuesOf(counter string) []string {
	return strings.SplitN(counter, sqlgen.LabelSeparator, len(c.sql.By))
}

func (c *sequenceCheck) rangeOf(h hole) audit.MissingRange {
	by := map[string]string{}
	for i, value := range c.valuesOf(h.Counter) {
		by[c.sql.By[i].Name] = value
	}
	return audit.MissingRange{By: by, From: h.From, To: h.To, TimeBefore: h.Before, TimeAfter: h.After}
}

// sortRanges puts shorter values first, so that partition 2 comes before partition 10.
func (c *sequenceCheck) sortRanges() {
	slices.SortFunc(c.found.Missing.Ranges, func(a, b audit.MissingRange) int {
		for _, name := range c.found.Missing.SequenceBy {
			if order := cmp.Or(len(a.By[name])-len(b.By[name]), strings.Compare(a.By[name], b.By[name])); order != 0 {
				return order
			}
		}
		return cmp.Compare(a.From, b.From)
	})
}

func (c *sequenceCheck) note(format string, args ...any) {
	c.found.Notes = append(c.found.Notes, fmt.Sprintf(format, args...))
}
