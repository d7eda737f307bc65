package parse

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// NumberFormat is how all the numbers of a column are written.
type NumberFormat string

// The formats. Plain has a decimal point and nothing between thousands.
const (
	Plain        NumberFormat = ""
	DecimalPoint NumberFormat = "1,234.5"
	DecimalComma NumberFormat = "1.234,5"
)

// otherGroupers stand between thousands in either format.
const otherGroupers = " \u00A0\u202F'’"

// Translation gives the arguments of SQL's TRANSLATE that make a number of this format plain.
func (f NumberFormat) Translation() (from, to string) {
	if f == DecimalComma {
		return ",." + otherGroupers, "."
	}
	return ".," + otherGroupers, "."
}

// Plain rewrites a number of this format as TRANSLATE would.
func (f NumberFormat) Plain(text string) string {
	if f == Plain {
		return text
	}
	from, _ := f.Translation()
	return strings.Map(func(r rune) rune {
		switch strings.IndexRune(from, r) {
		case -1:
			return r
		case 0:
			return '.'
		}
		return -1
	}, text)
}

// Groups of two digits are India's, as in 12,34,567.
func numberPattern(decimal, grouper string) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`^[+-]?(\d*|[1-9]\d{0,2}(%[2]s\d\d\d?)*%[2]s\d{3})(%[1]s\d*)?([eE][+-]?\d+)?$`,
		decimal, "["+grouper+otherGroupers+"]"))
}

var (
	withPoint = numberPattern(`\.`, ",")
	withComma = numberPattern(`,`, ".")
	numeral   = regexp.MustCompile(`^[+-]?[\d.,` + otherGroupers + `]*\d[.,]?([eE][+-]?\d+)?$`)
)

// Numbers gathers what the values of a column say about its format.
type Numbers struct {
	// Each is the first value of its sort: one that needs a decimal point, one that needs a
	// decimal comma, one like 1,234 that means something else with each, and one that fits neither.
	point, comma, either, neither string
	// grouped is set if a value is not plain.
	grouped bool
	// thousands is the format in which a value like 1,234 is whole, if it is not so in the other.
	thousands NumberFormat
}

// Add takes in a value. One that is no number in any format says nothing, and is the caller's to judge.
func (n *Numbers) Add(text string) {
	text = strings.TrimSpace(text)
	if strings.TrimLeft(text, "0123456789") == "" || !numeral.MatchString(text) {
		return
	}
	n.grouped = n.grouped || strings.ContainsAny(text, ","+otherGroupers)
	point := withPoint.MatchString(text)
	comma := withComma.MatchString(text)
	switch {
	case !point && !comma:
		n.neither = cmp.Or(n.neither, text)
	case !comma:
		n.point = cmp.Or(n.point, text)
	case !point:
		n.comma = cmp.Or(n.comma, text)
	case strings.ContainsAny(text, ".,"):
		n.either = cmp.Or(n.either, text)
		if !strings.HasSuffix(text, "000") {
			n.thousands = DecimalPoint
			if strings.Contains(text, ".") {
				n.thousands = DecimalComma
			}
		}
	}
}

// Settle returns the one format that fits every value. Where both do, it takes the one in which the values are whole,
// if they must be, and otherwise a decimal comma only if that is likely. It then says so in assumed, as a clause.
func (n *Numbers) Settle(whole, commaLikely bool) (format NumberFormat, assumed string, err error) {
	switch {
	case n.neither != "":
		return Plain, "", fmt.Errorf("holds %q, whose separators fit neither %s nor %s; mend it", n.neither, DecimalPoint, DecimalComma)
	case n.point != "" && n.comma != "":
		return Plain, "", fmt.Errorf("holds both %q and %q, so its decimal mark is neither always a point nor always a comma; "+
			"write them all one way", n.point, n.comma)
	case n.comma != "":
		return DecimalComma, "", nil
	}
	format = DecimalPoint
	if n.point == "" && n.either != "" {
		if whole && n.thousands != Plain {
			format = n.thousands
		} else if commaLikely {
			format = DecimalComma
		}
		assumed = fmt.Sprintf("%s could have decimals or thousands, and was read as %s", n.either, format.Plain(n.either))
	}
	if format == DecimalPoint && !n.grouped {
		format = Plain
	}
	return format, assumed, nil
}
