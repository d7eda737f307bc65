package textfile

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
)

// CheckLayout refuses files that have been scanned, if rows may have been taken for a header or for a member of one record.
func (t *Table) CheckLayout(ctx context.Context) error {
	if t.IsJSON() {
		return t.checkWrapped(ctx)
	}
	if t.options.NoHeader || t.options.HasHeader {
		return nil
	}
	names := sample{names: slices.Concat(t.options.Names, t.options.Delivery)}
	for _, file := range t.files {
		if file.header == nil || slices.ContainsFunc(file.header, names.isName) || t.holdsPath(file) {
			continue
		}
		rows, err := t.firstRows(ctx, file)
		if err != nil {
			return err
		}
		reason := whyItIsARow(file.header, rows, slices.Contains(file.assumptions, assumedJoined))
		if reason != "" {
			return fault.Inputf("the first line of %s looks like a row, as %s. If there is no header, give --no-header, "+
				"which names the columns c1, c2 and so on. If that line is the header, give --no-header=false",
				file.Name(), reason)
		}
	}
	return nil
}

func (t *Table) holdsPath(file *tableFile) bool {
	columns := file.places[:len(file.header)]
	return slices.ContainsFunc(columns, func(column int) bool { return slices.Contains(t.paths.holders, column) })
}

func (t *Table) firstRows(ctx context.Context, file *tableFile) (rows [][]string, err error) {
	const enough = 200
	err = t.read(ctx, file, func(r *Reader) error {
		for len(rows) < enough && r.Next() {
			var row []string
			for _, cell := range r.Cells() {
				row = append(row, strings.TrimSpace(string(cell)))
			}
			rows = append(rows, row)
		}
		return r.Err()
	})
	return rows, err
}

// look is what a cell's text seems to be.
type look string

const (
	likeNothing look = ""
	likeWord    look = "a word"
	likeTime    look = "a time"
	likeDate    look = "a date"
	likeID      look = "an id"
	likePeriod  look = "a year or a date"
	likeNumber  look = "a number"
	likeAddress look = "an address"
)

// looks is in the order in which they are tried.
var looks = []struct {
	look
	*regexp.Regexp
}{
	{likeNothing, regexp.MustCompile(`^(\\N|NULL|null|NaN|(?i:n/?a)|)$`)},
	{likeTime, regexp.MustCompile(`\d\d?:\d\d`)},
	{likeDate, regexp.MustCompile(`^\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}$`)},
	{likePeriod, regexp.MustCompile(`^(19|20)\d\d(\d\d){0,2}$`)},
	{likeNumber, regexp.MustCompile(`^[-+]?\d+([.,]\d+)?$`)},
	{likeID, regexp.MustCompile(`^(?i)[0-9a-f]{8}[0-9a-f-]{8,}$`)},
	{likeAddress, regexp.MustCompile(`^/|://|\w@\w`)},
}

func lookOf(cell string) look {
	for _, known := range looks {
		if known.MatchString(cell) {
			return known.look
		}
	}
	return likeWord
}

// usualLook is that of most of a column's filled cells, or else that of a word.
func usualLook(rows [][]string, column int) look {
	counts := map[look]int{}
	for _, row := range rows {
		counts[lookOf(row[column])]++
	}
	filled := len(rows) - counts[likeNothing]
	for seen, count := range counts {
		if seen != likeNothing && 2*count > filled {
			return seen
		}
	}
	return likeWord
}

// whyItIsARow gives a reason to take a first line for a row, or "". A name such as 2026 or 2026-09-07 is none
// unless the cells below it are of its own sort.
func whyItIsARow(first []string, rows [][]string, repeats bool) string {
	var likeness string
	var isHeading bool
	var recurring int
	for i, cell := range first {
		cell = strings.TrimSpace(cell)
		own := lookOf(cell)
		below := usualLook(rows, i)
		reason := strconv.Quote(cell) + " is " + string(own)
		switch {
		case own == likeNothing:
			continue
		case own == likeWord:
			isHeading = isHeading || below != likeWord
		case (own == likeTime || own == likeID) && len(rows) == 0:
			return reason
		case own != below:
		case own == likeTime || own == likeDate || own == likeID:
			return reason + ", like the cells below it"
		case own != likeNumber || !endsInSeries(first):
			likeness = reason + ", like the cells below it"
		}
		if own != likeNumber && slices.ContainsFunc(rows, func(row []string) bool { return row[i] == cell }) {
			recurring++
		}
	}
	switch {
	case isHeading:
		return ""
	case repeats:
		return "it comes again further down"
	case likeness == "" && 2*recurring >= len(first):
		return "its cells come again further down"
	}
	return likeness
}

// endsInSeries reports names that count up in even steps, as 0,1 or the ages 10,20,30 do.
func endsInSeries(names []string) bool {
	var numbers []int
	for _, name := range names {
		number, err := strconv.Atoi(strings.TrimSpace(name))
		if err != nil {
			numbers = nil
			continue
		}
		numbers = append(numbers, number)
	}
	if len(numbers) < 3 {
		return slices.Equal(numbers, []int{0, 1}) || (len(names) == 1 && slices.Equal(numbers, []int{0}))
	}
	step := numbers[1] - numbers[0]
	for i, number := range numbers {
		if number != numbers[0]+i*step {
			return false
		}
	}
	return step > 0
}
