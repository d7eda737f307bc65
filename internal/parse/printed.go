package parse

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Rewrite replaces a match of Pattern, which reads alike in RE2 and PostgreSQL. With refers to groups as \1.
type Rewrite struct {
	Pattern *regexp.Regexp
	With    string
}

func rewrite(pattern, with string) Rewrite { return Rewrite{regexp.MustCompile(pattern), with} }

// Replacement replaces plain text.
type Replacement struct{ Text, With string }

// Printed is a way in which a program prints times, as the steps that turn one into ISO 8601. They leave an ISO time as it is.
type Printed struct {
	Rewrites []Rewrite
	// NamesMonth is set if the rewrites leave a month as -Sep-.
	NamesMonth bool
}

// The ways of printing. Java takes in ZonedDateTime, and Date where its zone is an offset, UTC or GMT.
var (
	Go = Printed{Rewrites: []Rewrite{
		rewrite(`^([0-9-]+ [0-9:.]+) ([+-][0-9]{2})([0-9]{2})( [A-Za-z0-9/_:+-]+)?( m=[+-][0-9.]+)?$`, `\1\2:\3`),
	}}
	Java = Printed{NamesMonth: true, Rewrites: []Rewrite{
		rewrite(`(Z|[+-][0-9:]{5})\[[A-Za-z0-9/_:+-]+\]$`, `\1`),
		rewrite(`(T[0-9]{2}:[0-9]{2})(Z|[+-][0-9:]{5})$`, `\1:00\2`),
		rewrite(` (UTC|GMT) ([0-9]{4})$`, ` GMT+00:00 \2`),
		rewrite(`^[A-Z][a-z]{2} ([A-Z][a-z]{2}) ([0-9]{2}) ([0-9:]{8}) GMT([+-][0-9:]{5}) ([0-9]{4})$`, `\5-\1-\2 \3\4`),
	}}
	Apache = Printed{NamesMonth: true, Rewrites: []Rewrite{
		rewrite(`^\[?([0-9]{2})/([A-Z][a-z]{2})/([0-9]{4}):([0-9:.]+) ([+-][0-9]{2}):?([0-9]{2})\]?$`, `\3-\2-\1 \4\5:\6`),
	}}
)

// MonthNumbers gives the plain replacements that follow the rewrites.
func (p Printed) MonthNumbers() []Replacement {
	var months []Replacement
	for month := time.January; p.NamesMonth && month <= time.December; month++ {
		months = append(months, Replacement{"-" + month.String()[:3] + "-", fmt.Sprintf("-%02d-", int(month))})
	}
	return months
}

// printedMark is in each time that Go, Java or Apache prints, and in no ISO time.
var printedMark = regexp.MustCompile(`\d [+-]\d{4} \S|\]$|(UTC|GMT\S*) \d{4}$|/\d{4}:\d`)

// LooksPrinted reports whether text may be a time in one of these ways.
func LooksPrinted(text string) bool {
	// The first two tests only spare most text the pattern, which is slow.
	return strings.Contains(text, ":") && strings.ContainsAny(text, " ]/") && printedMark.MatchString(strings.TrimSpace(text))
}

var groupReference = regexp.MustCompile(`\\(\d)`)

// printedToISO takes the steps of every way of printing, as an engine takes those of one.
func printedToISO(text string) string {
	if !LooksPrinted(text) {
		return text
	}
	for _, printed := range []Printed{Go, Java, Apache} {
		for _, step := range printed.Rewrites {
			with := groupReference.ReplaceAllString(step.With, "$${$1}")
			text = step.Pattern.ReplaceAllString(text, with)
		}
		for _, month := range printed.MonthNumbers() {
			text = strings.ReplaceAll(text, month.Text, month.With)
		}
	}
	return text
}
