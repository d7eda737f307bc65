"""With a catalog's URL, a DuckDB database of the demo and its table, writes db.events. With only the URL, runs dbt's unique test on it."""

import sys

import duckdb
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.transforms import DayTransform

catalog = RestCatalog("lake", uri=sys.argv[1])
if len(sys.argv) == 2:
    connection = catalog.load_table("db.events").scan(selected_fields=("event_id",)).to_duckdb("events")
    query = "SELECT count(*) FROM (SELECT event_id FROM events WHERE event_id IS NOT NULL GROUP BY event_id HAVING count(*) > 1)"
    print(connection.sql(query).fetchall()[0][0])
else:
    demo = duckdb.connect(sys.argv[2], read_only=True)
    rows = demo.table(sys.argv[3])
    catalog.create_namespace("db")
    table = catalog.create_table("db.events", rows.limit(0).to_arrow_table().schema)
    table.update_spec().add_field("event_timestamp", DayTransform()).commit()
    for batch in rows.to_arrow_reader(2_000_000):
        table.append(demo.cursor().from_arrow(batch).to_arrow_table())
