package dbt

import (
	"strings"
	"testing"
)

func TestColumnsOfExpressions(t *testing.T) {
	for sql, want := range map[string]string{
		`größe`:                          "größe",
		`"a, ""b"" || c"`:                `a, "b" || c`,
		"`order`":                        "order",
		`(a, b)`:                         "a;b",
		`(a) || ',(''' || (b) || a`:      "a;b",
		`a::text || b :: varchar(20)`:    "a;b",
		"CONCAT_WS('|',\n a, \"B c\")":   "a;B c",
		`coalesce(a, '') || nvl(b, -1)`:  "a;b",
		`{{ surrogate_key("a", 'b') }}`:  "a;b",
		`{{ surrogate_key(['a', b]) }}`:  "",
		`{{ surrogate_key(['a + b']) }}`: "",
		`{{ var('key') }}`:               "",
		`a || lower(b)`:                  "",
		`a || cast(at as date)`:          "",
		`a || at::date::text`:            "",
		`coalesce(a, b)`:                 "",
		`coalesce(a, b, '')`:             "",
		`(a) + (b)`:                      "",
		`concat(a, b) + concat(c, d)`:    "",
		`payload ->> 'id'`:               "",
		`payload.id`:                     "",
		`a ||`:                           "",
		`'a'`:                            "",

		`md5(cast(coalesce(cast(a as TEXT), '_null_') || '-' || coalesce(cast(b as TEXT), '_null_') as TEXT))`: "a;b",
	} {
		got := strings.Join(columnsOf([]string{sql}), ";")
		if got != want {
			t.Errorf("%s has the columns %q, want %q", sql, got, want)
		}
	}
}

func TestCastColumn(t *testing.T) {
	for sql, want := range map[string]string{
		`"Loaded At"::timestamp(3) with time zone`: "Loaded At",
		`SAFE_CAST( at AS TIMESTAMP )`:             "at",
		`at::timestamp at time zone 'utc'`:         "",
		`cast(a + b as timestamp)`:                 "",
		`to_timestamp(at)`:                         "",
		`null::timestamp`:                          "",
	} {
		got := castColumn(sql)
		if got != want {
			t.Errorf("%s is the column %q, want %q", sql, got, want)
		}
	}
}
