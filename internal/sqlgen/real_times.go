package sqlgen

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/parse"
)

// These match just the times that exist, in year, month, day order. They are for an engine whose own parser fails on other text,
// or guesses and so accepts "now".
const (
	RealDay = `([1-8][0-9]{3}[-/]((0?[13578]|1[02])[-/](0?[1-9]|[12][0-9]|3[01])|(0?[469]|11)[-/](0?[1-9]|[12][0-9]|30)` +
		`|0?2[-/](0?[1-9]|1[0-9]|2[0-8]))` +
		`|([1-8][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[1357][26])00)[-/]0?2[-/]29)`
	realMinutes = `:[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?`
	RealClock   = `[ T](([01]?[0-9]|2[0-3])` + realMinutes + `|(0?[1-9]|1[0-2])` + realMinutes + ` ?[AaPp][Mm])`
	RealZone    = ` ?(Z|UTC|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?)`
)

var directive = regexp.MustCompile(`%-?.|[^%]+`)

// Reordering gives a regular expression for a format, and a replacement that puts its parts in ISO order.
// Month names, and a pattern with a directive that is not here, match nothing.
func Reordering(format string) (pattern, order string) {
	const dayAndMonth = `^([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4})( .*)?$`
	switch format {
	case parse.FormatMonthFirst:
		return dayAndMonth, `\3-\1-\2\4`
	case parse.FormatDayFirst:
		return dayAndMonth, `\3-\2-\1\4`
	case parse.FormatMonthName:
		return "a^", ""
	}
	const number = "[0-9]{1,2}"
	forms := map[string]string{"Y": "[0-9]{4}", "m": number, "d": number, "H": number, "I": number, "M": "[0-9]{2}", "S": "[0-9]{2}",
		"f": "[0-9]{1,9}", "p": "[AaPp][Mm]", "z": "Z|[+-][0-9:]{2,5}"}
	groups := map[string]string{}
	for _, part := range directive.FindAllString(format, -1) {
		name := strings.TrimLeft(part, "%-")
		switch {
		case part[0] != '%':
			pattern += regexp.QuoteMeta(part)
		case forms[name] == "" || groups[name] != "" || len(groups) == 9:
			return "a^", ""
		default:
			pattern += "(" + forms[name] + ")"
			groups[name] = fmt.Sprintf(`\%d`, len(groups)+1)
		}
	}
	if groups["M"] == "" && groups["H"]+groups["I"] != "" {
		groups["M"] = "00" // An hour alone is no time to a cast.
	}
	for _, part := range [][2]string{{"", "Y"}, {"-", "m"}, {"-", "d"}, {" ", "H"},
		{" ", "I"}, {":", "M"}, {":", "S"}, {".", "f"}, {" ", "p"}, {"", "z"}} {
		if groups[part[1]] != "" {
			order += part[0] + groups[part[1]]
		}
	}
	return "^" + pattern + "$", order
}
