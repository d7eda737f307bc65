"""Checks the program against pyiceberg, on SeaweedFS's catalog and store, whose URLs are given."""

import os
import sys
import urllib.request
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from program import audit, run, same
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.transforms import BucketTransform, DayTransform

URL, STORE = sys.argv[1:]
REGION = os.environ["AWS_REGION"]
SOURCE = [f"iceberg+{URL}/lake", "--table", "db.events"]
os.environ["UNREPLAY_ICEBERG_SIGV4"] = REGION + "/s3"
os.environ.pop("AWS_PROFILE", None)  # boto3 takes an empty one for a name.


def make_table_bucket() -> None:
    headers = {"X-Amz-Target": "S3Tables.CreateTableBucket", "Content-Type": "application/x-amz-json-1.1"}
    request = AWSRequest("POST", STORE + "/", headers, b'{"name": "lake"}')
    SigV4Auth(Credentials(os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]), "s3tables", REGION).add_auth(request)
    urllib.request.urlopen(urllib.request.Request(request.url, request.data, dict(request.headers))).close()


def events(first: int, end: int) -> pa.Table:
    start = datetime(2026, 9, 1, tzinfo=UTC)
    rows = [{"event_id": f"e{n}", "event_timestamp": start + timedelta(minutes=n), "price": Decimal(n) / 4} for n in range(first, end)]
    columns = [("event_id", pa.string()), ("event_timestamp", pa.timestamp("us", "UTC")), ("price", pa.decimal128(9, 2))]
    return pa.Table.from_pylist(rows, pa.schema(columns))


def stored() -> list[str]:
    table.refresh()
    return sorted(str(row) for row in table.scan().to_arrow().to_pylist())


make_table_bucket()
signing = {"rest.sigv4-enabled": "true", "rest.signing-name": "s3", "rest.signing-region": REGION}
catalog = RestCatalog("lake", uri=URL, prefix="lake", **signing, **{"s3.endpoint": STORE, "s3.region": REGION})
catalog.create_namespace("db")
table = catalog.create_table("db.events", events(0, 0).schema)
table.update_spec().add_field("event_timestamp", DayTransform()).commit()
table.append(events(0, 5000))
table.append(events(4000, 6000))
before = stored()
same("the copies", audit(*SOURCE)["commits"][0]["copies"], 1000)
same("a day of the metadata file", audit(table.metadata_location, "--from", "2026-09-04", "--to", "2026-09-04")["totals"]["copies"], 680)
assert "db.events" in run(1, "scan", SOURCE[0])

run(0, "dedupe", "plan", *SOURCE, "--plan-file", "plan.json")
run(0, "dedupe", "apply", "plan.json", "--yes")
same("after the repair", stored(), sorted(set(before)))
table.update_spec().add_field("event_id", BucketTransform(2)).commit()
table.append(events(7000, 7010))
added = sorted(set(stored()) - set(before))
table.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()
run(0, "dedupe", "validate", "plan.json")
run(0, "dedupe", "undo", "plan.json", "--yes")
same("after expiry and the undo", stored(), sorted(before + added))
same("a row sought by its partition", table.scan("event_id = 'e4500'").to_arrow().num_rows, 2)
run(0, "dedupe", "apply", "plan.json", "--yes")
run(0, "dedupe", "purge", "plan.json", "--yes")
same("after the purge", [stored(), list(table.refs())], [sorted({*before, *added}), ["main"]])
