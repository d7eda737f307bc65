package bigquery_test

import "testing"

func TestPrintedAndCompactTimes(t *testing.T) {
	for _, test := range [][2]string{
		{"2026-09-08 01:05:00.5 +0200 CEST m=+0.1"}, {"2026-09-08T01:05+02:00[Europe/Berlin]"}, {"Mon Sep 07 23:05:00 GMT 2026"},
		{"[08/Sep/2026:01:05:00 +0200]"}, {"20260907230500"}, {"2026090723", "%Y%m%d%H"},
	} {
		u := withEverything(t, "unpartitioned")
		u.Direct(`UPDATE "p.d.events" SET us_text = '` + test[0] + `'`)
		table := u.audit(1, source, "--all", "--time-column", "us_text", "--time-format", test[1])
		if table.Totals.UndatedRows != 0 || len(table.Days) != 1 || table.Days[0].Date.String() != "2026-09-07" {
			t.Errorf("%s: got %+v", test[0], table.Days)
		}
	}
}
