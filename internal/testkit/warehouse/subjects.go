package warehouse

// A subject is what a table is about: it names the table and adds the source's own columns.
var subjects = map[string]func(*draft){
	"events": events, "payments": payments, "requests": requests, "lookup": lookup, "sales": sales,
	"lines": lines, "baskets": baskets, "history": history, "changes": changes, "snapshots": snapshots,
	"measurements": measurements, "instalments": instalments,
	"segment": segment, "rudderstack": rudderstack, "snowplow": snowplow, "debezium": debezium, "fivetran-history": fivetranHistory,
}

const (
	actions   = "page_view page_view page_view click click search add_to_cart sign_in purchase"
	countries = "US US US DE GB FR IN BR JP"
)

func (d *draft) person(of number) number { return d.draw(of, max(10, d.rows/d.between(5, 40))) }

func (d *draft) page() cells {
	return integer(d.draw(event, 400)).within("https://shop.example/p/", "")
}

func events(d *draft) {
	d.name = d.oneOf("events clicks app_activity user_actions impressions tracking")
	visit := number(event).per(int64(d.between(2, 9)))
	d.add("event_id id uuid eventId event_key ref", key, d.id("evt", event))
	d.add("user_id visitor account_id", payload, d.id("usr", d.person(visit)))
	d.add("session_id visit_id", payload, d.id("ses", visit))
	d.add("event_type action kind", payload, word(d.draw(event, 9), actions))
	d.add("event_timestamp occurred_at ts created_at eventTime", eventTime, d.moment(happened))
	d.add("page_url url target", payload, d.oftenNull(d.page()))
	if d.sometimes() {
		d.add("properties context", payload, integer(d.draw(event, 4)).within(`{"variant":`, "}").as("json"))
	}
}

func payments(d *draft) {
	d.name = d.oneOf("payments charges transactions transfers refunds")
	d.add("payment_id id txn_ref transaction_no", key, d.id("pay", event))
	d.add("customer_id payer", payload, d.id("cus", d.person(event)))
	d.add("amount total", payload, money(d.draw(event, 90_000).plus(99)))
	d.add("currency", payload, word(d.draw(event, 4), "USD USD EUR GBP"))
	d.add("paid_at created booked_at", eventTime, d.moment(happened))
	d.add("card_last4 terminal", payload, d.oftenNull(integer(d.draw(event, 9000).plus(1000))))
	if d.sometimes() {
		d.add("settled_at updated_at", payload, timestamp(number(happened).plus(150)))
	}
}

// requests have no id, but too much detail for two to be equal by chance.
func requests(d *draft) {
	d.name = d.oneOf("access_log http_requests cdn_hits")
	d.wholeRows = true
	d.add("time requested_at", eventTime, timestamp(happened))
	d.add("client remote_host", payload, integer(d.draw(event, 5000)).within("host-", ".example"))
	d.add("url path", payload, d.page())
	d.add("status", payload, word(d.draw(event, 6), "200 200 200 200 304 404").as("integer"))
	d.add("bytes size", payload, integer(d.draw(event, 80_000)))
	d.add("duration_ms latency", payload, integer(d.draw(event, 900)))
}

func lookup(d *draft) {
	d.name = d.oneOf("stores dim_warehouse branches sales_regions cost_centres")
	d.rows = d.between(12, 250)
	d.happened = func(int64) int64 { return end - hour }
	d.add("code short_code site_id", key, d.id("loc", event))
	d.add("name label title", payload, d.token(event).within("Site ", ", main building"))
	d.add("country region", payload, word(d.draw(event, 9), countries))
	active := d.draw(event, 8)
	d.add("active is_open", payload, boolean(func(r row) bool { return active(r) > 0 }))
}

// sales are identified by day, shop and product together, and by no two of them.
func sales(d *draft) {
	d.name = d.oneOf("daily_sales fct_revenue store_product_daily")
	pair := d.daily()
	d.add("day sales_date report_date", key|eventTime, date(happened))
	d.add("store_id shop", key, d.id("st", pair.modulo(3)))
	d.add("product_id sku", key, d.id("sku", pair.per(3)))
	d.add("units quantity", payload, integer(d.draw(event, 40)))
	d.add("revenue net_sales", payload, money(d.draw(event, 200_000)))
}

func (d *draft) order() family {
	order := d.families(1, 5, func() int64 { return 0 })
	d.add("order_id order_no invoice_id", key, d.id("ord", order.parent))
	d.add("ordered_at created_at", eventTime, d.moment(happened))
	d.add("customer_id buyer", payload, d.id("cus", d.person(order.parent)))
	return order
}

// lines come from a short catalogue, so two lines of one order sometimes differ in their number alone.
func lines(d *draft) {
	d.name = d.oneOf("order_items invoice_lines order_details")
	order := d.order()
	product := d.draw(event, 40)
	d.add("line_no line_number item_index", key, integer(order.nth.plus(1)))
	d.add("sku product_id", payload, d.id("sku", product))
	d.add("quantity qty", payload, word(d.draw(event, 5), "1 1 1 2 3").as("integer"))
	d.add("unit_price price", payload, money(d.draw(product, 9000).plus(199)))
}

// baskets have no line number: only the product tells an order's rows apart.
func baskets(d *draft) {
	d.name = d.oneOf("basket_items order_products shipment_contents")
	order := d.order()
	first := d.draw(order.parent, 300)
	d.add("sku product_id", key, d.id("sku", func(r row) int64 { return (first(r) + order.nth(r)*37) % 300 }))
	d.add("quantity qty", payload, word(d.draw(event, 4), "1 1 1 2").as("integer"))
}

// versions alternate between two states, so a third version equals the first in all but its times.
func (d *draft) versions(idNames string, idRole role) family {
	account := d.families(1, 5, func() int64 { return int64(d.between(hour, 4*day)) })
	d.add(idNames, idRole, d.id("acc", account.parent))
	d.add("email contact", payload, d.token(account.parent).within("", "@mail.example"))
	d.add("status state", payload, word(account.nth, "active paused"))
	d.add("plan tier", payload, word(d.draw(account.parent, 3), "free team business"))
	return account
}

func history(d *draft) {
	d.name = d.oneOf("dim_customer customers_history accounts_scd")
	account := d.versions("customer_id id account_id", key)
	prefix := d.oneOf("valid effective dbt_valid")
	d.add(prefix+"_from", key|eventTime, timestamp(happened))
	if d.sometimes() {
		d.add(prefix+"_to", payload, timestamp(account.next).unless(account.last, ""))
		return
	}
	d.add(prefix+"_to", payload, timestamp(account.next).unless(account.last, "9999-12-31 00:00:00.000+00"))
	d.add("is_current", payload, boolean(account.last))
}

func changes(d *draft) {
	d.name = d.oneOf("status_changes account_audit subscription_log")
	d.versions("account_id id subscription_id", key)
	d.add("changed_at updated_at modified", key|eventTime, d.moment(happened))
}

// snapshots repeat most rows from one day to the next, in all but the date.
func snapshots(d *draft) {
	d.name = d.oneOf("inventory_snapshots stock_daily balances")
	item := d.daily()
	phase := d.draw(item, 14)
	spell := func(r row) int64 { return item(r)<<20 + (r.happened/day+phase(r))/14 }
	d.add("snapshot_date as_of ds", key|eventTime, date(happened))
	d.add("item_id id sku", key, d.id("itm", item))
	d.add("location site", payload, word(d.draw(item, 9), countries))
	d.add("on_hand balance", payload, integer(d.draw(spell, 500)))
	d.add("listed_at created_at", payload, timestamp(d.draw(item, 300*day/second).times(second).plus(end-400*day)))
}

// measurements are coarse enough for a few in a hundred to be equal, while many more differ in the reading alone.
func measurements(d *draft) {
	d.name = d.oneOf("readings sensor_samples temperatures")
	tick := int64(day)
	for _, finer := range []int64{hour, 10 * minute, minute} {
		if int64(d.rows)*finer >= 4*int64(d.days)*day {
			tick = finer
		}
	}
	sensors := max(2, int(int64(d.rows)*tick/(int64(d.days)*day)))
	d.add("sensor_id device probe", payload, d.id("dev", d.draw(event, sensors)))
	d.add("measured_at ts", eventTime, d.moment(number(happened).per(tick).times(tick)))
	d.add("value celsius", payload, money(d.draw(event, 10).times(50).plus(1800)))
	d.add("unit", payload, fixed("text", "C"))
}

// instalments differ in their time alone, as a replay's rows differ in their load time, but they come a month apart.
func instalments(d *draft) {
	d.name = d.oneOf("loan_repayments instalments subscription_charges")
	d.days = 360
	loan := d.families(3, 6, func() int64 { return 30*day + int64(d.between(-hour, hour)) })
	d.add("loan_id contract_no", key, d.id("ln", loan.parent))
	d.add("customer_id borrower", payload, d.id("cus", d.person(loan.parent)))
	d.add("amount", payload, money(d.draw(loan.parent, 60_000).plus(1000)))
	d.add("method", payload, word(d.draw(loan.parent, 2), "card debit"))
	d.add("paid_at created_at", key|eventTime, d.moment(happened))
}
