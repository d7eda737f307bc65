// Package parse knows the ways in which people and programs write times and numbers.
//
// The engine reads a table's values and Go reads a history's. Both go by the rules here, so one export reads alike in each.
package parse

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Months holds three letters for each month, in order.
const Months = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"

// PivotYear is the first year of two digits that is read as of the 1900s, as in POSIX.
const PivotYear = 69

const (
	space  = `[ \x{A0}\x{202F}]`
	year   = `[1-8]\d{3}|\d\d`
	suffix = `(?:st|nd|rd|th)?`
	offset = `[+-](?:0\d|1[0-5])(?::?[0-5]\d)?`
	// A zone's abbreviation is not read, as IST and CST each stand for several.
	clock = `(?:(?:T|,? +(?:at )?)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?)?` +
		`(?:` + space + `?(?P<half>[AP])\.?M\.?)?(?: ?(?P<utc>Z|UTC|GMT))?(?: ?(?P<offset>` + offset + `))?)?`
)

// Layout is a way of writing a time. Its groups are named for the fields that they hold.
// A field that may stand in two places has two groups, of which at most one matches.
type Layout struct{ *regexp.Regexp }

func layout(pattern string) Layout { return Layout{regexp.MustCompile(`(?i)^` + pattern + `$`)} }

// The layouts. MonthName takes in ctime, RFC 2822, and what date, git and JavaScript print.
var (
	YearFirst  = layout(`(?P<year>[1-8]\d{3})[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?)` + clock)
	MonthFirst = layout(`(?P<month>\d\d?)[/.-](?P<day>\d\d?)[/.-](?P<year>` + year + `)` + clock)
	DayFirst   = layout(`(?P<day>\d\d?)[/.-](?P<month>\d\d?)[/.-](?P<year>` + year + `)` + clock)
	MonthName  = layout(`(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? +)?` +
		`(?:(?P<day>\d\d?)` + suffix + `[/. -]*(?P<name>` + Months + `)[A-Z]*\.?|(?P<name>` +
		Months + `)[A-Z]*\.?[/ -]+(?P<day>\d\d?)` + suffix + `)` +
		`(?:[/, -]+(?P<year>` + year + `))?` + clock + `(?: (?P<year>[1-8]\d{3})(?: (?P<offset>` + offset + `))?)?(?: \([^()]*\))?`)
)

// Parse reads text in this layout, to the microsecond. With no zone of its own it is in zone.
func (l Layout) Parse(text string, zone *time.Location) (time.Time, bool) {
	match := l.FindStringSubmatch(strings.Trim(text, " "))
	if match == nil {
		return time.Time{}, false
	}
	field := func(name string) (value string) {
		for i, group := range l.SubexpNames() {
			if group == name {
				value += match[i]
			}
		}
		return strings.ToUpper(value)
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	year := number(field("year"))
	month := number(field("month"))
	day := number(field("day"))
	hour := number(field("hour"))
	switch digits := len(field("year")); {
	case digits == 2 && year < PivotYear:
		year += 2000
	case digits == 2:
		year += 1900
	case digits != 4:
		return time.Time{}, false
	}
	if name := field("name"); name != "" {
		month = (strings.Index(Months, name) + 4) / 4
	}
	if half := field("half"); half != "" {
		if hour > 12 {
			return time.Time{}, false
		}
		hour = hour%12 + 12*strings.Index("AP", half)
	}
	if offset := strings.ReplaceAll(field("offset"), ":", ""); offset != "" || field("utc") != "" {
		if strings.LastIndexAny(offset, "+-") > 0 {
			return time.Time{}, false
		}
		hhmm := number((cmp.Or(offset, "+00") + "00")[:5])
		zone = time.FixedZone("", hhmm/100*3600+hhmm%100*60)
	}
	if date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC); int(date.Month()) != month || date.Day() != day {
		return time.Time{}, false
	}
	micros := number((field("fraction") + "000000")[:6])
	return time.Date(year, time.Month(month), day, hour, number(field("minute")), number(field("second")), micros*1000, zone), true
}
