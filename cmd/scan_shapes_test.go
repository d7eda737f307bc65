package cmd_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/unreplay/unreplay/audit"
)

// dice and moment make rows that look random and are the same in each run.
const macros = `CREATE TEMP MACRO dice(n, salt, sides) AS CAST(md5_number(salt || n) % sides AS BIGINT);
	CREATE TEMP MACRO moment(n, seconds) AS TIMESTAMP '2026-08-01' + to_milliseconds(1000 * n * seconds + dice(n, 'ms', 1000 * seconds))`

// What a scan should say of a table.
const (
	clean     = "clean"
	unchecked = "unchecked"
	possible  = "possible_copies"
)

// shapes are tables that a scan could mistake for each other. In each query n is the event, and again is 1 in its copy.
var shapes = []struct {
	name string
	// events is how many there are, and repeated which of them came again.
	events   int
	repeated string
	columns  string
	// want is a verdict, or else the number of copies.
	want any
}{
	{"one_copy_imported_by_hand", 4000, "n = 3500",
		`row_number() OVER (ORDER BY again, n) AS "RowID", 'R' || (900000 + n) AS "Bank Ref", dice(n, 'a', 90000) / 100 AS amount,
		n // 50 + 70 * again AS "ImportRun", ['etl', 'kim'][1 + again] AS "ImportedBy"`, 1},
	{"an_aggregate_that_was_run_again", 1200, "n // 30 = 20",
		`DATE '2026-08-01' + (n // 30)::INT AS day, 'C' || n % 10 AS market, ['web', 'app', 'shop'][1 + n % 3] AS channel,
		dice(n, 'r', 900000) / 100 AS revenue, day + INTERVAL 26 HOUR + again * INTERVAL 5 HOUR AS updated_at`, 30},
	{"a_file_loaded_twice_with_no_id", 4000, "n // 100 = 35",
		`epoch_us(moment(n, 600)) AS c0, '+4416329' || dice(n, 'to', 90000) AS c1, dice(n, 's', 900) AS c2,
		md5('file' || n // 100 || again)[:8] || '.dat' AS c3`, 100},
	{"a_key_that_hashes_the_load", 2000, "n // 100 = 7",
		`md5(n || '-' || again) AS c1, md5('id' || n)[:16] AS c2, dice(n, 'a', 9000) / 100 AS c3, moment(n, 900) AS c4,
		md5('load' || n // 100 || again)[:12] AS c5`, 100},
	{"offsets_in_a_struct", 2000, "n % 200 = 7",
		`dice(n, 'who', 500) AS imsi, epoch_ms(moment(n, 900)) AS setupTime, dice(n, 's', 900) AS seconds,
		{topic: 'calls', "partition": n % 3, "offset": 2 * n + again} AS kafkaData`, 10},
	{"a_list_loaded_twice_within_minutes", 24, "true",
		`'N' || n AS c1, 'Zone ' || n AS c2, TIMESTAMP '2026-08-01 20:00' + again * INTERVAL 4 MINUTE AS c3`, 24},
	{"links_written_again_in_their_order", 3000, "n < 700",
		`row_number() OVER (ORDER BY again, n) AS id, n // 10 AS player_id, 6 * (n % 10) + dice(n, 'a', 6) AS badge_id`, 700},
	{"a_month_extracted_twice", 1800, "n % 9 = 7",
		`'000' || (10000 + n // 27) AS PERNR, 202601 + n % 9 AS FPPER, 'W' || n // 9 % 3 AS LGART, dice(n // 9, 'pay', 500000) / 100 AS BETRG,
		402 + 2 * (n % 9) + again AS ZZLAUF`, 200},
	{"a_date_of_birth_is_not_the_time", 2000, "n // 100 = 12",
		`uuid() AS ROW_GUID, 40000000 + 7919 * n AS VISIT_NO, DATE '1940-01-01' + dice(n, 'b', 25000)::INT AS DOB, moment(n, 900) AS ADMIT_TS,
		['etl', 'kim'][1 + again] AS AUD_USR, date_trunc('day', ADMIT_TS) + INTERVAL 1 DAY + again * INTERVAL 300 HOUR AS AUD_DT`, 100},
	{"stops_whose_time_sounds_like_a_loaders", 2000, "n // 100 = 9",
		`5000 + n // 8 AS run_id, 1 + n % 8 AS stop_no, dice(n, 's', 40) AS station_id, dice(n, 'b', 9) AS bikes, moment(n, 900) AS arrived_at,
		date_trunc('day', arrived_at) + INTERVAL 1 DAY + again * INTERVAL 300 HOUR AS etl_loaded_at`, 100},
	{"the_end_of_a_file_again_in_the_next", 4000, "n % 100 >= 70 AND n // 100 = 35",
		`'in/' || (n // 100 + again) || '.csv' AS c1, row_number() OVER (PARTITION BY c1 ORDER BY again, n) AS c2, 7000 + n // 4 AS c3,
		1 + n % 4 AS c4, dice(n, 'a', 9000) / 100 AS c5, moment(n // 4, 900) AS c6`, 30},

	{"a_few_double_clicks", 6000, "n % 500 = 7",
		`md5(n || '-' || again) AS event_id, dice(n, 'u', 900) AS user_id, '/p' || dice(n, 'p', 9) AS page, moment(n, 400) AS event_timestamp`,
		clean},
	{"a_list_of_loads", 200, "false", `epoch(moment(n, 3600))::VARCHAR AS load_id, 0 AS status, moment(n, 3600) AS inserted_at`, clean},
	{"two_shops_with_one_price", 1440, "false",
		`'S' || n % 12 AS c0, 'V' || n // 12 % 4 AS c1, if(n % 48 < 2, 7, 10 + n % 48) AS c2, DATE '2026-03-01' + (7 * (n // 48))::INT AS c3`,
		clean},
	{"the_steps_of_an_email", 3000, "false",
		`md5('mail' || n // 3) AS message_id, ['sent', 'delivered', 'opened'][1 + n % 3] AS event, moment(n, 600) AS timestamp`, clean},
	{"the_same_texts_for_two_tenants", 600, "true",
		`100 + 100 * again AS MANDT, 'M' || (5000 + n) AS MATNR, 'Part ' || n AS MAKTX`, clean},
	{"two_of_a_thing_in_a_basket", 4000, "false",
		`n AS id, 'T' || n // 4 AS tab, moment(n // 4, 1800) AS sold_at, 'item ' || dice(n, 'item', 12) AS item`, clean},
	{"a_log_whose_only_time_is_its_insert", 3000, "false",
		`'P' || (7000 + n // 5) AS tracking_no, ['in', 'out', 'out', 'out', 'done'][1 + n % 5] AS status, moment(n, 600) AS inserted_at`, clean},
	{"a_day_beside_its_time", 3000, "false",
		`moment(n, 120)::DATE AS day, moment(n, 120) AS seen, dice(n, 'u', 200) AS user_id, '/p' || dice(n, 'p', 5) AS page`, clean},
	{"snapshots_that_never_change", 900, "false",
		`DATE '2026-08-01' + (n // 30)::INT AS c1, 'K' || n % 30 AS c2, dice(n % 30, 'v', 500) AS c3`, clean},
	{"snapshots_larger_than_the_sample", 15500, "false",
		`md5('a' || n % 3100) AS event_id, dice(n % 3100, 'v', 500) AS balance,
		TIMESTAMP '2026-08-01 02:00' + n // 3100 * INTERVAL 1 DAY AS loaded_at`, clean},
	{"answers_that_are_alike_by_chance", 2000, "false",
		`DATE '2026-08-01' + (n // 100)::INT AS day, 'Q' || dice(n, 'q', 5) AS question, dice(n, 's', 5) AS score`, unchecked},
	{"a_few_readings_a_day_that_are_alike", 240, "false",
		`DATE '2026-06-01' + (n // 3)::INT AS day, dice(n, 'q', 3) AS sensor, dice(n, 's', 6) AS reading`, unchecked},

	// A repair of these would remove rows that may be events of their own.
	{"a_replay_among_rows_that_are_alike", 6000, "n // 300 = 12",
		`row_number() OVER (ORDER BY dice(n, 'o' || again, 99999)) AS id, DATE '2026-08-01' + (n // 300)::INT AS day,
		dice(n, 'q', 60) AS sensor, dice(n, 's', 40) AS reading`, possible},
	{"events_sent_again_under_new_ids", 6000, "n // 300 = 15",
		`md5(n || '-' || again) AS event_id, dice(n, 'u', 900) AS user_id, '/p' || dice(n, 'p', 9) AS page, moment(n, 400) AS event_timestamp`,
		possible},
	{"attempts_or_instalments", 2000, "n % 20 = 7",
		`md5('id' || n) AS c1, moment(n, 900) AS c2, 1 + again AS c3, c2 + INTERVAL 1 SECOND + again * INTERVAL 3 HOUR AS c4`, possible},
	{"a_second_load_or_a_second_part", 500, "true", `md5('id' || n) AS c1, moment(n, 900) AS c2, 1 + again AS c3`, possible},
	{"renewals_a_month_later", 2000, "n < 300",
		`row_number() OVER (ORDER BY again, n) AS id, 'sub_' || md5('s' || n)[:12] AS subscription_id, 10 * dice(n, 'a', 3) + 9.99 AS amount,
		moment(n, 900) + again * INTERVAL 30 DAY AS created_at`, possible},
	{"orders_filled_from_two_lots", 2000, "n % 40 = 7",
		`5000 + n AS order_id, dice(n, 'a', 9000) / 100 AS amount, moment(n, 900) AS ordered_at,
		'LOT' || (dice(n, 'lot', 60) + 60 * again) AS batch_id`, possible},
	{"emails_that_are_opened_again", 2000, "n % 25 = 7",
		`md5('m' || n) AS message_id, dice(n, 'u', 900) AS user_id,
		moment(n, 900) + to_seconds(again * (600 + dice(n, 'gap', 200000))) AS received_at`, possible},
	{"two_nightly_snapshots", 1000, "true",
		`n AS customer_id, 'u' || n || '@example.com' AS email, TIMESTAMP '2026-08-01' + again * INTERVAL 1 DAY AS loaded_at`, possible},
	{"two_equal_lines_of_one_file", 2000, "n % 90 = 7",
		`md5('r' || n)[:10] AS reference, dice(n, 'a', 9000) / 100 AS amount, moment(n, 900)::DATE AS booked, booked || '.csv' AS _file,
		row_number() OVER (ORDER BY n, again) AS _line, booked + INTERVAL 23 HOUR AS _fivetran_synced`, possible},
	{"a_stretch_again_with_one_column_changed", 4000, "n // 100 = 35",
		`row_number() OVER (ORDER BY again, n) AS id, md5('k' || n) AS k, dice(n, 'a', 9000) / 100 AS v, moment(n, 400) AS t,
		dice(n, 'x' || again, 900000000) AS x1`, possible},
	{"a_few_payments_with_a_second_amount", 5000, "n % 500 = 7",
		`'pay-' || n AS payment_id, dice(n, 'c', 300) AS customer_id, dice(n, 'a' || again, 90000) / 100 AS amount, moment(n, 500) AS paid_at`,
		possible},
	{"a_few_ids_that_collide", 5000, "n % 500 = 7",
		`'pay-' || n AS payment_id, dice(n, 'c' || again, 300) AS customer_id, dice(n, 'a' || again, 90000) / 100 AS amount,
		moment(n + 300 * again, 500) AS paid_at`, possible},
	{"a_rare_second_row_that_differs", 2000, "n % 400 = 7",
		`md5('id' || n) AS c1, moment(n, 900) AS c2, c2 + INTERVAL 1 SECOND + again * INTERVAL 3 HOUR AS c3,
		['north', 'south'][1 + (n + again) % 2] AS c4`, possible},
}

func TestScanTellsShapesApart(t *testing.T) {
	t.Parallel()
	statements := []string{macros}
	for _, shape := range shapes {
		statements = append(statements, fmt.Sprintf(
			"CREATE TABLE %s AS SELECT %s FROM range(%d) AS a(n), range(2) AS b(again) WHERE again = 0 OR %s ORDER BY again, n",
			shape.name, shape.columns, shape.events, shape.repeated))
	}
	tables := scan(t, newDatabase(t, statements...)).Tables
	for _, shape := range shapes {
		table := tables[slices.IndexFunc(tables, func(table audit.Table) bool { return table.Name == "main."+shape.name })]
		// Each table ends when its rows run out and may skip offsets, neither of which says anything of its shape.
		findings := slices.DeleteFunc(table.Findings, func(f audit.Finding) bool { return f.Code == "stale" || f.Code == "sequence_gaps" })
		var got any = string(table.Status)
		if len(findings) > 0 {
			got = findings[0].Code
		} else if table.Status == audit.StatusFindings {
			got = clean
		}
		if got == "copies" && len(findings) == 1 {
			got = int(table.Totals.Copies)
		}
		if got != shape.want {
			t.Errorf("%s: got %v by %v, aside %v, want %v: %v", shape.name, got, table.Key, table.DeliveryColumns, shape.want, table.Inferred)
		}
	}
}
