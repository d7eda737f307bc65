package duckdb

import (
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// parseDayAndMonth gives the usual spellings to strptime, which is several times quicker than picking out fields.
func parseDayAndMonth(value, date string, layout parse.Layout, zone string) string {
	const usual = `^\d\d?[/.-]\d\d?[/.-][1-8]\d{3}( ([01]?\d|2[0-3])(:[0-5]\d){1,2}| (0?[1-9]|1[0-2])(:[0-5]\d){1,2} [AP]M)?$`
	clocks := []string{" %H:%M:%S", " %H:%M", "", " %I:%M:%S %p", " %I:%M %p"}
	patterns := sqlgen.SpellList(clocks, func(clock string) string { return Literal(date + clock) })
	local := fmt.Sprintf("try_strptime(replace(replace(%s, '.', '/'), '-', '/'), [%s])", value, patterns)
	return fmt.Sprintf("CASE WHEN regexp_matches(%s, '%s') THEN %s ELSE %s END",
		value, usual, instant(local, zone), parseLayout(value, layout, zone))
}

// instant places a local time in zone. In UTC that needs no calendar library.
func instant(local, zone string) string {
	if zone == "UTC" {
		return "make_timestamptz(epoch_us(" + local + "))"
	}
	return fmt.Sprintf("timezone(%s, %s)", Literal(zone), local)
}

// parseLayout is parse.Layout.Parse in SQL: it picks the fields out, and casts them in ISO order.
func parseLayout(value string, layout parse.Layout, zone string) string {
	var names []string
	parts := map[string][]string{}
	for i, group := range layout.SubexpNames()[1:] {
		names = append(names, Literal(fmt.Sprint(group, i)))
		parts[group] = append(parts[group], fmt.Sprintf("f.%s%d", group, i))
	}
	field := func(name string) string { return "(" + strings.Join(parts[name], " || ") + ")" }
	padded := func(name string) string { return "lpad(" + field(name) + ", 2, '0')" }

	year := fmt.Sprintf("CASE WHEN strlen(%s) = 4 THEN %[1]s WHEN strlen(%[1]s) = 2 THEN CASE WHEN %[1]s < '%d' "+
		"THEN '20' ELSE '19' END || %[1]s END", field("year"), parse.PivotYear)
	month := field("month")
	if layout == parse.MonthName {
		month = fmt.Sprintf("(strpos(%s, upper(%s)) + 3) // 4", Literal(parse.Months), field("name"))
	}
	hour := fmt.Sprintf("CASE WHEN %s = '' THEN %s WHEN %[2]s <= '12' THEN CAST(TRY_CAST(%[2]s AS "+
		"INTEGER) %% 12 + CASE WHEN upper(%[1]s) = 'P' THEN 12 ELSE 0 END AS VARCHAR) END",
		field("half"), padded("hour"))
	local := fmt.Sprintf("%s || '-' || (%s) || '-' || %s || ' ' || %s || ':' || %s || ':' || %s || '.' || rpad(%s, 6, '0')",
		year, month, field("day"), hour, padded("minute"), padded("second"), field("fraction"))

	cast := "TRY_CAST(" + local + " AS TIMESTAMP)"
	moment := instant(cast, "UTC")
	if zone != "UTC" {
		moment = fmt.Sprintf("CASE WHEN %s = '' THEN %s ELSE %s END", field("utc"), instant(cast, zone), moment)
	}
	moment = fmt.Sprintf("CASE WHEN %s = '' THEN %s WHEN regexp_matches(%[1]s, "+
		"'^.[^+-]*$') THEN TRY_CAST(%[3]s || %[1]s AS TIMESTAMPTZ) END", field("offset"), moment, local)
	// A list of one binds the fields to a name. Spelled out, the expression would be matched again for each.
	return fmt.Sprintf("list_transform([regexp_extract(%s, %s, [%s])], lambda f: %s)[1]",
		value, Literal(layout.String()), strings.Join(names, ", "), moment)
}
