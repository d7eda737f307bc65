package warehouse

import "strings"

// recipe lists what may be combined. Each field holds names, separated by spaces, of which a table takes one.
type recipe struct{ faults, subjects, loaders string }

const (
	anyFault  = "replay burst trickle"
	streams   = "pubsub kafka"
	rekeying  = "serial airbyte airbyte-raw dlt fivetran-files" // these give each copy an id of its own
	batches   = rekeying + " none stitch"
	anyLoader = streams + " " + batches
)

// A fault is combined only with tables whose data proves it. Rows with no id, for one, are replayed by whole days,
// because a few equal rows among them could be chance.
var faultyRecipes = []recipe{
	{"replay", "events", "none"},
	{"replay", "events payments", anyLoader},
	{"burst", "events payments", anyLoader},
	{"trickle", "events payments", anyLoader},
	{anyFault, "events payments", "pubsub"},
	{anyFault, "events payments", "kafka"},
	{anyFault, "events payments", "serial"},
	{anyFault, "events payments", "airbyte airbyte-raw"},
	{"replay burst", "events payments", "dlt stitch fivetran-files"},
	{anyFault, "segment rudderstack snowplow", "own"},
	{"replay burst", "debezium", "own"},
	{"twice", "lookup", "none none serial-only"},
	{"replay", "sales", batches},
	{"replay burst", "lines", batches},
	{"replay", "requests", "none serial"},
}

var healthyRecipes = []recipe{
	{"healthy", "events payments", streams},
	{"healthy", "events payments", rekeying},
	{"healthy", "events payments", "none stitch fivetran"},
	{"healthy", "segment rudderstack snowplow", "own"},
	{"healthy", "lines", batches},
	{"healthy", "baskets", "none serial dlt"},
	{"healthy", "history", "none none serial"},
	{"healthy", "fivetran-history", "own"},
	{"healthy", "changes", anyLoader},
	{"healthy", "debezium", "own"},
	{"healthy", "snapshots", "none none serial airbyte"},
	{"healthy", "measurements", "none none serial-only"},
	{"healthy", "sales requests", batches},
	{"healthy", "lookup", "none serial-only fivetran"},
	{"healthy", "instalments", "none serial-only serial"},
}

func (r recipe) build(d *draft, masked bool) Table {
	fault := d.oneOf(r.faults)
	subject := d.oneOf(r.subjects)
	loader := d.oneOf(r.loaders)
	d.healthy = fault == "healthy"
	subjects[subject](d)
	loaders[loader](d)
	faults[fault](d)
	if masked {
		d.mask()
	}
	table := Table{
		Name:    d.name,
		Kind:    strings.Join([]string{fault, subject, loader}, "/"),
		Rows:    int64(d.rows + len(d.copies)),
		Copies:  int64(len(d.copies)),
		Masked:  masked,
		columns: d.columns,
		unique:  d.unique,
		feed:    d.feed,
	}
	table.readRule("", d.columns)
	if d.wholeRows {
		table.Key = []string{"*"}
	}
	return table
}

// readRule runs last, because packing into JSON and masking both change what a column is called.
func (t *Table) readRule(prefix string, columns []*column) {
	for _, c := range columns {
		if c.role&key != 0 {
			t.Key = append(t.Key, prefix+c.name)
		}
		if c.role&eventTime != 0 {
			t.Time = prefix + c.name
		}
		if c.role&delivery != 0 {
			t.Delivery = append(t.Delivery, c.name)
		}
		t.readRule(prefix+c.name+".", c.members)
	}
}
