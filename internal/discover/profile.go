package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/parse"
)

// fewestRows is how many it takes for a column's values to say anything of what it is.
const fewestRows = 10

const secondsPerDay = 24 * 60 * 60

// shape is what a column's values look like.
type shape int

const (
	// word is any text that has no other shape, and a column with no values.
	word shape = iota
	// code is text without spaces that has a digit or a fixed length, as ids have.
	code
	integer
	decimal
	moment
)

// profile is how one column behaves in the sample.
type profile struct {
	shape            shape
	filled, distinct int
	// least and most are of a number, or of a time in seconds. mean is of a time.
	least, most, mean float64
	// isDate is set for times that are all at midnight.
	isDate bool
}

var (
	integerText = regexp.MustCompile(`^-?\d+$`)
	decimalText = regexp.MustCompile(`^-?\d*[.,]\d+([eE][+-]?\d+)?$`)
)

// readTime reads a time in seconds. A number is one only between 2000 and 2040, as ids and phone numbers can be as large.
func readTime(text string) (seconds float64, ok bool) {
	at, ok := parse.GuessTime(text)
	isNumber := integerText.MatchString(text) || decimalText.MatchString(text)
	if !ok || strings.HasPrefix(text, "+") || (isNumber && (at.Year() < 2000 || at.Year() >= 2040)) {
		return 0, false
	}
	return float64(at.UnixMilli()) / 1000, true
}

func shapeOf(name, text string) (shape, float64) {
	if seconds, ok := readTime(text); ok && !loader.IsIDName(name) {
		return moment, seconds
	}
	number, _ := strconv.ParseFloat(text, 64) // It is used only for the shapes that it can read.
	switch {
	case integerText.MatchString(text):
		return integer, number
	case decimalText.MatchString(text):
		return decimal, number
	case !strings.Contains(text, " ") && strings.ContainsAny(text, "0123456789"):
		return code, 0
	}
	return word, 0
}

// shapedRows is how many values of a column are read for its shape.
const shapedRows = 300

func newProfile(name string, records []record) profile {
	var values []string
	for _, r := range records {
		if r[name] != "" {
			values = append(values, r[name])
		}
	}
	p := profile{filled: len(values), distinct: countDistinct(records, name), isDate: true}
	if len(values) == 0 {
		return p
	}
	shapes := map[shape]int{}
	var numbers []float64
	sameLength := len(values[0]) >= 10 && !strings.Contains(values[0], " ")
	for i := 0; i < len(values); i += 1 + len(values)/shapedRows {
		kind, number := shapeOf(name, values[i])
		shapes[kind]++
		numbers = append(numbers, number)
		sameLength = sameLength && len(values[i]) == len(values[0])
	}
	mostly := func(count int) bool { return 10*count >= 9*len(numbers) }
	switch {
	case mostly(shapes[moment]):
		p.shape = moment
		numbers = slices.DeleteFunc(numbers, func(seconds float64) bool { return seconds == 0 })
	case mostly(shapes[integer] + shapes[moment]):
		p.shape = integer
	case mostly(shapes[integer] + shapes[decimal]):
		p.shape = decimal
	case mostly(len(numbers)-shapes[word]) || sameLength:
		p.shape = code
	}
	for _, number := range numbers {
		p.mean += number / float64(len(numbers))
		p.isDate = p.isDate && int64(number)%secondsPerDay == 0
	}
	if len(numbers) > 0 {
		p.least, p.most = slices.Min(numbers), slices.Max(numbers)
	}
	return p
}

// span is how far apart the least and the greatest value lie.
func (p profile) span() float64 { return p.most - p.least }

// isSmallNumber reports a column such as a line number, a version or a partition.
func (p profile) isSmallNumber() bool {
	return p.shape == integer && p.least >= 0 && p.least <= 1 && p.most <= 200
}

// isDense reports whole numbers that fill much of their range, as a serial number does.
func (p profile) isDense() bool { return p.shape == integer && p.span() < 3*float64(p.distinct) }

// isOpenEnded reports a time that is empty or in the far future until something happens, as the end of a version is.
func (p profile) isOpenEnded(rows int) bool {
	const year2100 = 4102444800
	return 100*p.filled < 99*rows || p.most > year2100
}

// rises reports whole numbers that grow from the first rows to the last, as a serial number, an offset or a batch's number does.
func rises(records []record, name string) bool {
	stride := len(records) / 4
	grown := 0
	for i := range records[stride:] {
		earlier, later := records[i][name], records[i+stride][name]
		if cmp.Or(cmp.Compare(len(later), len(earlier)), cmp.Compare(later, earlier)) > 0 {
			grown++
		}
	}
	return 100*grown >= 85*(len(records)-stride)
}

// countRuns counts the stretches of rows that have one value.
func countRuns(records []record, name string) int {
	return len(slices.CompactFunc(slices.Clone(records), func(a, b record) bool { return a[name] == b[name] }))
}

// chanceOfEqual is how often any two rows have the same value.
func chanceOfEqual(records []record, name string) float64 {
	return countEqualPairs(records, name) / float64(len(records)*(len(records)-1)/2)
}
