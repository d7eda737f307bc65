package warehouse

import (
	"slices"
	"strings"
)

const primaryKey = "PRIMARY KEY"

// A loader adds its delivery columns to any subject.
var loaders = map[string]func(*draft){
	"own":         func(*draft) {},
	"none":        func(d *draft) { d.maybeDeclareKey(primaryKey) },
	"serial-only": serialOnly, "serial": serial, "pubsub": pubsub, "kafka": kafka, "airbyte": airbyte, "airbyte-raw": airbyteRaw,
	"fivetran": fivetran, "fivetran-files": fivetranFiles, "stitch": stitch, "dlt": dlt,
}

// maybeDeclareKey leaves some healthy tables undeclared, so that a missing constraint is no sign of a fault.
func (d *draft) maybeDeclareKey(kind string) {
	if d.healthy && d.sometimes() {
		d.declare(kind, d.keyColumns()...)
	}
}

func serialOnly(d *draft) {
	d.maybeDeclareKey("UNIQUE")
	names := "id id row_id pk"
	if d.has("id") {
		names = "row_id pk"
	}
	role := delivery
	if len(d.keyColumns()) == 0 && !d.wholeRows {
		role = key // nothing else tells the rows apart
	}
	id := &column{cells: integer(number(position).plus(1)), name: d.oneOf(names), role: role, generated: "bigserial"}
	if d.sometimes() {
		id.generated = "bigint GENERATED ALWAYS AS IDENTITY"
	}
	d.columns = slices.Insert(d.columns, 0, id)
	d.declare(primaryKey, id)
}

func serial(d *draft) {
	serialOnly(d)
	if d.sometimes() {
		d.batch = hour
	}
	loadedAt := d.add("loaded_at inserted_at _ingested etl_time", delivery, timestamp(landed))
	loadedAt.fallback = "now()"
	if d.batch > 1 && d.sometimes() {
		d.add("batch_id run_no", delivery, integer(d.load()))
	}
}

// load numbers the loads, counting from before the oldest table starts.
func (d *draft) load() number { return number(landed).plus(400*day - end).per(d.batch) }

// pack moves every column so far into one JSON object.
func (d *draft) pack(names string) {
	members := d.columns
	d.columns = nil
	object := d.add(names, payload, cells{sqlType: d.oneOf("json json jsonb text")})
	object.members = members
	object.text = func(r row) string {
		text := append(make([]byte, 0, 256), '{')
		for _, member := range object.members {
			text = append(text, `"`+member.name+`":`...)
			text = append(text, jsonValue(member.sqlType, member.text(r))...)
			text = append(text, ',')
		}
		text[len(text)-1] = '}'
		return string(text)
	}
}

// jsonValue escapes nothing, as no generated text holds a quote or a backslash.
func jsonValue(sqlType, text string) string {
	if text == "" {
		return "null"
	}
	switch sqlType {
	case "text", "uuid", "date", "timestamp":
		return `"` + text + `"`
	case "timestamptz":
		return `"` + strings.Replace(strings.TrimSuffix(text, "+00"), " ", "T", 1) + `Z"`
	}
	return text
}

// message says how a broker numbers and dates a copy: as its original when redelivered, anew when published again.
func (d *draft) message() (serial, published number) {
	if d.sometimes() {
		return event, number(happened).plus(60)
	}
	return position, landed
}

func pubsub(d *draft) {
	serial, published := d.message()
	d.pack("data")
	d.add("subscription_name", delivery, fixed("text", "projects/shop/subscriptions/"+d.name))
	d.add("message_id", delivery, integer(serial.times(17).plus(11_400_000_000_000_000)).as("text"))
	d.add("publish_time", delivery, timestamp(published))
	d.add("attributes", payload, fixed("json", `{"source":"web"}`))
}

func kafka(d *draft) {
	serial, published := d.message()
	if d.between(1, 3) == 1 {
		d.pack("value record_content")
	}
	prefix := d.oneOf("kafka_ _kafka_ __connect_")
	partitions := int64(d.between(2, 8))
	d.add(prefix+"topic", delivery, fixed("text", "prod."+d.name))
	d.add(prefix+"partition", delivery, integer(serial.modulo(partitions)).as("integer"))
	d.add(prefix+"offset", delivery, integer(serial.per(partitions).plus(int64(d.between(0, 50_000)))))
	d.add(prefix+"timestamp", delivery, d.moment(published))
}

func airbyte(d *draft) {
	d.batch = 6 * hour
	d.add("_airbyte_raw_id", delivery, d.uuid(position))
	d.add("_airbyte_extracted_at", delivery, timestamp(landed))
	d.add("_airbyte_meta", delivery, integer(d.load()).within(`{"changes":[],"sync_id":`, "}").as("jsonb"))
	d.add("_airbyte_generation_id", delivery, fixed("bigint", "1"))
}

func airbyteRaw(d *draft) {
	d.name = "shop_raw__stream_" + d.name
	d.pack("_airbyte_data")
	airbyte(d)
	d.add("_airbyte_loaded_at", delivery, timestamp(number(landed).plus(2*minute)))
}

// fivetran merges on the source's key, so it is never faulty.
func fivetran(d *draft) {
	d.batch = hour
	d.declare(primaryKey, d.keyColumns()...)
	d.add("_fivetran_deleted", payload, fixed("boolean", "false"))
	d.add("_fivetran_synced", delivery, timestamp(landed))
}

// fivetranFiles merges on file and line, which lets in rows that are exported again under a new file name.
func fivetranFiles(d *draft) {
	d.batch = 6 * hour
	file := d.add("_file", delivery, formatted("text", "export/20060102_15.csv", landed))
	line := d.add("_line", delivery, integer(func(r row) int64 { return r.line }))
	d.add("_modified", delivery, timestamp(number(landed).plus(-minute)))
	d.add("_fivetran_synced", delivery, timestamp(landed))
	d.declare(primaryKey, file, line)
}

func stitch(d *draft) {
	d.batch = hour
	d.add("_sdc_received_at", delivery, timestamp(number(landed).plus(-20*second)))
	d.add("_sdc_batched_at", delivery, timestamp(landed))
	d.add("_sdc_sequence", delivery, integer(func(r row) int64 { return r.landed*1_000_000 + r.line }))
	d.add("_sdc_table_version", delivery, fixed("bigint", "0"))
}

func dlt(d *draft) {
	d.batch = 3 * hour
	d.add("_dlt_load_id", delivery, integer(number(landed).per(second)).within("", ".204817"))
	id := d.add("_dlt_id", delivery, d.token(position))
	d.declare("UNIQUE", id)
}
