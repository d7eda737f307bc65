package warehouse

// These products decide a table's whole shape, so each is a subject that brings its own delivery columns.

// received is when a collector saw this write, a little before the load that holds it.
func (d *draft) received() number {
	batch := d.batch
	return func(r row) int64 { return max(r.happened, r.landed-batch) + 40 + r.event%90 }
}

// tracks is the part of the warehouse schema that RudderStack shares with Segment.
func (d *draft) tracks(id cells) {
	d.name = d.oneOf("tracks pages product_viewed")
	d.batch = hour
	visitor := d.person(event)
	d.add("id", key, id)
	d.add("anonymous_id", payload, d.uuid(visitor))
	d.add("user_id", payload, d.oftenNull(d.id("usr", visitor)))
	d.add("event", payload, word(d.draw(event, 9), actions))
	d.add("context_page_url", payload, d.page())
	d.add("original_timestamp", payload, timestamp(number(happened).plus(-25)))
	d.add("timestamp", eventTime, timestamp(happened))
	d.add("sent_at", delivery, timestamp(d.received().plus(-25)))
	d.add("received_at", delivery, timestamp(d.received()))
	d.add("uuid_ts", delivery, timestamp(landed))
}

func segment(d *draft) {
	d.tracks(d.uuid(event).within("ajs-next-", ""))
	d.add("context_library_name", payload, fixed("text", "analytics.js"))
	if d.sometimes() {
		d.add("loaded_at", delivery, timestamp(number(landed).plus(40*second)))
	}
}

func rudderstack(d *draft) {
	d.tracks(d.uuid(event))
	d.add("channel", payload, fixed("text", "web"))
	d.add("context_destination_type", payload, fixed("text", "POSTGRES"))
}

func snowplow(d *draft) {
	d.name = d.oneOf("atomic_events events")
	d.batch = 5 * minute
	visit := number(event).per(6)
	d.add("app_id", payload, fixed("text", "shop"))
	d.add("etl_tstamp", delivery, timestamp(d.received().plus(50)))
	d.add("collector_tstamp", payload, timestamp(number(happened).plus(35)))
	d.add("dvce_created_tstamp", payload, timestamp(number(happened).plus(-900)))
	d.add("event", payload, word(d.draw(event, 4), "page_view page_ping page_ping unstruct"))
	d.add("event_id", key, d.uuid(event))
	d.add("domain_userid", payload, d.uuid(d.person(visit)))
	d.add("domain_sessionid", payload, d.uuid(visit))
	d.add("page_url", payload, d.page())
	d.add("derived_tstamp", eventTime, timestamp(happened))
	d.add("event_fingerprint", payload, d.token(event))
	d.add("load_tstamp", delivery, timestamp(landed))
}

// debezium holds flattened change events. A restarted connector repeats a log position under a new processing time.
func debezium(d *draft) {
	d.name = d.oneOf("accounts_cdc cdc_customers dbserver1_public_users")
	account := d.versions("id", payload)
	d.add("__op", payload, fixed("text", "u").unless(func(r row) bool { return account.nth(r) == 0 }, "c"))
	d.add("__source_lsn __lsn", key, integer(number(event).times(232).plus(24_000_000)))
	d.add("__source_ts_ms", eventTime, integer(happened))
	d.add("__ts_ms", delivery, integer(landed))
	d.add("__deleted", payload, fixed("text", "false"))
}

func fivetranHistory(d *draft) {
	d.name = d.oneOf("account contact opportunity")
	d.batch = 15 * minute
	account := d.versions("id", key)
	d.add("_fivetran_start", key|eventTime, timestamp(happened))
	d.add("_fivetran_end", payload, timestamp(account.next.plus(-1)).unless(account.last, "9999-12-31 23:59:59.999+00"))
	d.add("_fivetran_active", payload, boolean(account.last))
	d.add("_fivetran_synced", delivery, timestamp(landed))
	d.maybeDeclareKey(primaryKey)
}
