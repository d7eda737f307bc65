package postgres

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const earliestTime, latestTime = "'" + sqlgen.EarliestTime + "'", "'" + sqlgen.LatestTime + "'"

func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	if unit := slices.Index(sqlgen.EpochFormats(), format); unit >= 0 && column.Kind != sqlgen.KindTime {
		number, perSecond := d.Number(column), "1"+strings.Repeat("000", unit)
		inBounds := fmt.Sprintf("CASE WHEN %s BETWEEN 0 AND %d%s THEN ", number, int64(sqlgen.LatestSecond), perSecond[1:])
		clock := d.newClock(fmt.Sprintf("%sTIMESTAMPTZ 'epoch' + div(%s * 1000000, %s) * INTERVAL '1 microsecond' END", inBounds, number, perSecond), true, zone)
		clock.Order = inBounds + number + " END"
		return clock
	}
	if column.Kind != sqlgen.KindTime {
		clock := d.newClock(d.parseTime(column, format, zone), true, zone)
		// A parsed time stops at microseconds, and the order must not.
		clock.Order = fmt.Sprintf("CAST(%s AS numeric) * 1000 + COALESCE(CAST(rpad(substring(%s FROM ':[0-9]+[.][0-9]{6}([0-9]+)'), 3, '0') AS integer), 0)",
			clock.Micros(clock.Moment), d.Text(column))
		return clock
	}
	zoned, literal := column.Base == "timestamp with time zone", column.Base
	clock := d.newClock(fmt.Sprintf("CASE WHEN %s BETWEEN %s AND %s THEN %[1]s END", column.SQL, earliestTime, latestTime), zoned, zone)
	// The bare column against constants of its own type, which is what an index and partition pruning need.
	clock.Around = func(from, to audit.Date) string {
		if zoned && zone != "UTC" {
			from, to = from-1, to+1
		}
		return fmt.Sprintf("(%s >= %s '%s 00:00Z' AND %[1]s < %[2]s '%[4]s 00:00Z')", column.SQL, literal, max(from, sqlgen.FirstDay), min(to+1, sqlgen.LastDay))
	}
	clock.AroundUndated = fmt.Sprintf("(%s IS NULL OR %[1]s < %s OR %[1]s > %[3]s)", column.SQL, earliestTime, latestTime)
	return clock
}

// newClock cuts days from a moment that is either an instant or, if not zoned, a local time in zone.
func (d dialect) newClock(moment string, zoned bool, zone string) sqlgen.Clock {
	local := moment
	if zoned && (zone != "UTC" || d.anyZone) {
		local = fmt.Sprintf("(%s) AT TIME ZONE %s", moment, d.Literal(zone))
	}
	return sqlgen.Clock{
		Moment: moment, Order: moment,
		Day: fmt.Sprintf("(CAST(%s AS date) - DATE '1970-01-01')", local),
		Micros: func(moment string) string {
			if !zoned {
				moment = fmt.Sprintf("CAST(%s AS timestamp) AT TIME ZONE %s", moment, d.Literal(zone))
			}
			return "CAST(EXTRACT(EPOCH FROM " + moment + ") * 1000000 AS bigint)"
		},
	}
}

// A cast that fails is an error, and one that guesses would accept "now". So text is put in year, month, day order, and cast
// only if it matches these, which hold just for times that exist.
const (
	realDay = `([1-8][0-9]{3}[-/]((0?[13578]|1[02])[-/](0?[1-9]|[12][0-9]|3[01])|(0?[469]|11)[-/](0?[1-9]|[12][0-9]|30)|0?2[-/](0?[1-9]|1[0-9]|2[0-8]))` +
		`|([1-8][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[1357][26])00)[-/]0?2[-/]29)`
	realMinutes = `:[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?`
	realClock   = `[ T](([01]?[0-9]|2[0-3])` + realMinutes + `|(0?[1-9]|1[0-2])` + realMinutes + ` ?[AaPp][Mm])`
	realZone    = ` ?(Z|UTC|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?)`
)

func (d dialect) parseTime(column sqlgen.Column, format, zone string) string {
	value := "btrim(" + d.Text(column) + ")"
	if format != sqlgen.FormatISO && format != sqlgen.FormatYearFirst {
		pattern, order := reordering(format)
		value = fmt.Sprintf("CASE WHEN %s ~ %s THEN regexp_replace(%[1]s, %[2]s, %[3]s) END", value, d.Literal(pattern), d.Literal(order))
	}
	uncaptured := strings.NewReplacer("(", "(?:").Replace
	// Cutting the fraction keeps the cast from rounding a time into the next day.
	cut := fmt.Sprintf(`regexp_replace(%s, '([.][0-9]{6})[0-9]+', %s)`, value, d.Literal(`\1`))
	return fmt.Sprintf("CASE WHEN %s ~ '^%s$' THEN CAST(%s AS timestamp) AT TIME ZONE %s WHEN %[1]s ~ '^%[5]s$' THEN CAST(%[3]s AS timestamptz) END",
		value, uncaptured(realDay+"("+realClock+")?"), cut, d.Literal(zone), uncaptured(realDay+realClock+realZone))
}

var directive = regexp.MustCompile(`%-?.|[^%]+`)

// reordering gives a regular expression for a format, and a replacement that puts its parts in ISO order.
// Month names, and a pattern with a directive that is not here, match nothing.
func reordering(format string) (pattern, order string) {
	const dayAndMonth = `^([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4})( .*)?$`
	switch format {
	case sqlgen.FormatMonthFirst:
		return dayAndMonth, `\3-\1-\2\4`
	case sqlgen.FormatDayFirst:
		return dayAndMonth, `\3-\2-\1\4`
	case sqlgen.FormatMonthName:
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
			pattern, groups[name] = pattern+"("+forms[name]+")", fmt.Sprintf(`\%d`, len(groups)+1)
		}
	}
	if groups["M"] == "" && groups["H"]+groups["I"] != "" {
		groups["M"] = "00" // An hour alone is no time to a cast.
	}
	for _, part := range [][2]string{{"", "Y"}, {"-", "m"}, {"-", "d"}, {" ", "H"}, {" ", "I"}, {":", "M"}, {":", "S"}, {".", "f"}, {" ", "p"}, {"", "z"}} {
		if groups[part[1]] != "" {
			order += part[0] + groups[part[1]]
		}
	}
	return "^" + pattern + "$", order
}
