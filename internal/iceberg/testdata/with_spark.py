"""Checks the program against Spark and pyiceberg, on the catalog whose URL is given."""

import glob
import os
import random
import sys
from datetime import datetime, timedelta
from typing import Any

from program import audit, run, same
from pyiceberg.catalog.rest import RestCatalog
from pyspark.sql import SparkSession

URL = sys.argv[1]
SETTINGS = {
    "spark.jars": glob.glob(os.environ["UNREPLAY_ICEBERG"] + "/jars/*.jar")[0],
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.lake.type": "rest",
    "spark.sql.catalog.lake.uri": URL,
    "spark.sql.catalog.lake.cache-enabled": "false",
    "spark.sql.catalog.lake.rest-metrics-reporting-enabled": "false",
    "spark.sql.catalog.lake.io-impl": "org.apache.iceberg.hadoop.HadoopFileIO",
    "spark.sql.defaultCatalog": "lake",
}
spark = SparkSession.builder.master("local[1]").config(map=dict(SETTINGS)).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
catalog = RestCatalog("lake", uri=URL)


def sql(statement: str) -> list[Any]:
    return spark.sql(statement).collect()


def source(table: str) -> list[str]:
    return ["iceberg+" + URL, "--table", table]


def rows(table: str) -> list[str]:
    return sorted(str(row) for row in sql(f"SELECT * FROM {table}"))


def want_rows(what: str, table: str, want: list[str]) -> None:
    same(what + ", in Spark", rows(table), want)
    same(what + ", in pyiceberg", catalog.load_table(table).scan().to_arrow().num_rows, len(want))


JVM: Any = spark.sparkContext._jvm


def in_java(table: str) -> Any:
    return JVM.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, table)


def expire(table: str) -> None:
    """Uses the Java API, which by itself chooses to delete what the manifests mark as deleted."""
    in_java(table).expireSnapshots().expireOlderThan(2**62).commit()


def remove_orphans(table: str) -> None:
    """Uses the Java API, as the procedure spares the last day's files."""
    JVM.org.apache.iceberg.spark.actions.SparkActions.get().deleteOrphanFiles(in_java(table)).olderThan(2**62).execute()


def events(first: int, end: int) -> str:
    return f"""SELECT CONCAT('e', id), TIMESTAMP '2026-09-01' + MAKE_INTERVAL(0, 0, 0, 0, CAST(id AS INT)), CAST(id AS INT),
        CAST(id / 4 AS DECIMAL(9, 2)), NAMED_STRUCT('city', CONCAT('c', id % 3), 'tags', ARRAY(id)), MAP('k', id / 2)
        FROM RANGE({first}, {end})"""


def check_repair() -> None:
    table = "db.events"
    sql(f"""CREATE TABLE {table} (id STRING, event_timestamp TIMESTAMP, n INT, price DECIMAL(9, 2),
        place STRUCT<city: STRING, tags: ARRAY<BIGINT>>,
        extra MAP<STRING, DOUBLE>) USING iceberg PARTITIONED BY (days(event_timestamp))
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'history.expire.max-ref-age-ms' = '1')""")
    sql(f"INSERT INTO {table} {events(0, 60)}")
    for change in ["RENAME COLUMN id TO event_id", "RENAME COLUMN place.city TO town", "ALTER COLUMN n TYPE BIGINT"]:
        sql(f"ALTER TABLE {table} {change}")
    sql(f"INSERT INTO {table} {events(40, 80)}")
    sql(f"DELETE FROM {table} WHERE event_id IN ('e45', 'e65')")
    iceberg = catalog.load_table(table)
    with iceberg.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(min((task.file for task in iceberg.scan().plan_files()), key=lambda file: file.partition[0]))
    before = rows(table)
    found = audit(*source(table))
    same("the rows and copies", [found["totals"]["rows"], found["totals"]["copies"]], [len(before), len(before) - len(set(before))])
    same(
        "the commits",
        [(c["copies"], "registered_twice" in c, "spark" in c.get("writer", "")) for c in found["commits"]],
        [(24, True, False), (19, False, True)],
    )

    run(0, "dedupe", "plan", *source(table), "--plan-file", "plan.json", "--quarantine-table", "removed")
    run(0, "dedupe", "apply", "plan.json", "--yes")
    expire(table)
    want_rows("after the repair and expiry", table, sorted(set(before)))
    same("the quarantine", len(rows(f"{table} VERSION AS OF 'removed'")), 43)
    sql(f"CALL lake.system.rewrite_data_files(table => '{table}', options => MAP('rewrite-all', 'true'))")
    sql(f"CALL lake.system.rewrite_manifests('{table}')")
    for change in ["bucket(3, n)", "truncate(10, price)", "place.town"]:
        sql(f"ALTER TABLE {table} ADD PARTITION FIELD {change}")
    sql(f"INSERT INTO {table} {events(100, 102)}")
    added = sorted(set(rows(table)) - set(before))
    sql(f"CALL lake.system.expire_snapshots(table => '{table}', older_than => TIMESTAMP '2999-01-01')")
    remove_orphans(table)
    run(0, "dedupe", "validate", "plan.json")
    run(0, "dedupe", "undo", "plan.json", "--yes")
    expire(table)
    want_rows("after the undo and expiry", table, sorted(before + added))
    same(
        "a row sought by its partitions",
        len(sql(f"SELECT n FROM {table} WHERE n = 41 AND price = 10.25 AND place.town = 'c2'")),
        2,
    )


def check_printed_sql() -> None:
    table = "db.lineage"
    sql(f"""CREATE TABLE {table} (event_id STRING, amount DOUBLE, seen MAP<STRING, TIMESTAMP>) USING iceberg
        TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')""")
    sql(f"""INSERT INTO {table} SELECT /*+ COALESCE(1) */ k, CAST(a AS DOUBLE),
        MAP('at', CAST('2026-09-01 00:00:00.00000' || t AS TIMESTAMP)) FROM VALUES
        ('copy', '1', 1), ('copy', '1', 1), ('zero', '0', 1), ('zero', '-0.0', 1), ('micros', '1', 1), ('micros', '1', 2),
        (NULL, '1', 1), (NULL, '1', 1), ('', '1', 1), ('', '1', 1), ('deleted', '1', 1), ('deleted', '1', 1) AS v(k, a, t)""")
    sql(f"DELETE FROM {table} WHERE event_id = 'deleted'")
    totals = audit(*source(table))["totals"]
    same("the rows and copies under a deletion vector", [totals["rows"], totals["copies"]], [10, 1])
    want = rows(table)
    want.remove(next(row for row in want if "copy" in row))
    refusal = run(4, "dedupe", "plan", *source(table), "--plan-file", "other.json")
    sql(refusal[refusal.index("MERGE INTO") :])
    same("after the printed SQL", rows(table), want)


def check_undone_partitions() -> None:
    """An undo must put each row in the partition where Spark would, or queries and deletes would pass it by."""
    table = "db.partitions"
    sql(f"""CREATE TABLE {table} (event_id STRING, s STRING, n BIGINT, price DECIMAL(20, 2), b BINARY, d DATE, t TIMESTAMP, u TIMESTAMP_NTZ)
        USING iceberg TBLPROPERTIES ('format-version' = '1')""")
    insert = f"""INSERT INTO {table} SELECT k, s, n, p, CAST(s AS BINARY), DATE(t), TIMESTAMP(t), CAST(t AS TIMESTAMP_NTZ) FROM VALUES
        ('a', 'é😀z', -1, -0.05, '1969-12-31 23:59:59.999999'), ('b', '', 5000000000, 1.28, '2026-03-01'),
        ('c', 'x', 0, -1.28, '1969-06-30 01:00:00.5'), ('d', NULL, NULL, NULL, NULL) AS v(k, s, n, p, t)"""
    sql(insert)
    sql(insert)
    run(0, "dedupe", "plan", *source(table), "--plan-file", "partitions.json")
    run(0, "dedupe", "apply", "partitions.json", "--yes")
    spec = in_java(table).updateSpec()
    terms = JVM.org.apache.iceberg.expressions.Expressions
    for column in ["s", "n", "b", "d", "t", "u"]:
        spec.addField(column).addField(terms.bucket(column, 1000))
    spec.addField(terms.bucket("price", 1000))
    for column in ["s", "n", "price", "b"]:
        spec.addField(terms.truncate(column, 2))
    spec.addField(terms.month("d")).addField(terms.day("t")).addField(terms.hour("u")).commit()
    run(0, "dedupe", "undo", "partitions.json", "--yes")
    query = f"SELECT event_id, _partition FROM {table} WHERE _spec_id = 1"
    undone = sorted(map(str, sql(query)))
    sql(insert)
    same("the partitions of the undo and of Spark", [len(undone), sorted(map(str, sql(query)))], [4, sorted(undone * 2)])
    for condition in ["s = ''", "s = 'é😀z' AND n = -1 AND price = -0.05 AND d < DATE '1970-01-01'"]:
        same("the rows with " + condition, len(sql(f"SELECT 1 FROM {table} WHERE {condition}")), 3)


def check_empty_partition() -> None:
    """Spark skips a manifest by its bounds, whether a repair has written it or only listed it again."""
    table = "db.regions"
    sql(f"CREATE TABLE {table} (event_id STRING, region STRING) USING iceberg PARTITIONED BY (region)")
    sql(f"INSERT INTO {table} VALUES ('a', ''), ('b', 'eu')")
    sql(f"INSERT INTO {table} VALUES ('c', ''), ('c', ''), ('d', 'eu')")
    run(0, "dedupe", "plan", *source(table), "--plan-file", "regions.json")
    run(0, "dedupe", "apply", "regions.json", "--yes")
    same("the rows of each region", [len(sql(f"SELECT 1 FROM {table} WHERE region = '{region}'")) for region in ["", "eu"]], [2, 2])


def near_copies(seed: int) -> list[tuple[Any, ...]]:
    """Each row is one event's first, or differs from that in one column. Some come again, and each arrives at a time of its own."""
    noon, tick = datetime(2026, 9, 10, 12), timedelta(microseconds=1)
    edges = [datetime(2026, 9, day, hour) for day, hour in [(9, 15), (10, 0), (10, 15), (11, 0)]]
    choices: list[list[Any]] = [
        [noon, None, *edges, *(edge - tick for edge in edges)],
        [0.0, -0.0, float("nan"), None, 5e-324],
        [("x", [0.0]), ("x", [-0.0]), ("x", [float("nan")]), ("x", [None]), ("x", []), ("x", None), (None, None), None],
        [{"k": noon}, {"k": noon + tick}, {"k": None}, {"K": noon}, {}, None],
        ["web", "WEB", "web ", "", None],
    ]
    first = [options[0] for options in choices]
    payloads = [first] + [[*first[:i], other, *first[i + 1 :]] for i, options in enumerate(choices) for other in options[1:]]
    chance = random.Random(seed)
    keys = [("a", 1), ("A", 1), (None, 1), ("a", None), ("", None), (None, None)]
    events = [(*key, *payload) for key in keys for payload in payloads for _ in range(chance.choice([1, 1, 2, 3]))]
    chance.shuffle(events)
    return [(*event[:-1], (event[-1], i), noon + timedelta(seconds=i)) for i, event in enumerate(events)]


def check_plan_sql(mode: str, zone: str, offset: timedelta) -> None:
    """Compares what the SQL for one day leaves with a model, in which the first to arrive of each key and payload stays."""
    table = "db." + mode.replace("-", "_")
    columns = """event_id STRING, line INT, event_timestamp TIMESTAMP, amount DOUBLE, place STRUCT<town: STRING, at: ARRAY<DOUBLE>>,
        seen MAP<STRING, TIMESTAMP>, meta STRUCT<origin: STRING, attempt: INT>, received TIMESTAMP"""
    sql(
        f"""CREATE TABLE {table} ({columns}) USING iceberg PARTITIONED BY (days(event_timestamp))
        TBLPROPERTIES ('write.merge.mode' = '{mode}')"""
    )
    spark.createDataFrame(near_copies(len(zone))[::-1], columns).writeTo(table).append()
    want, seen = [], set()
    before = sql(f"SELECT * FROM {table} ORDER BY received")
    for row in before:
        is_in_range = row.event_timestamp is not None and str(row.event_timestamp + offset).startswith("2026-09-10")
        is_keyless = not row.event_id and row.line is None
        payload = repr((*row[:-2], row.meta.origin))
        if is_keyless or not is_in_range or payload not in seen:
            want.append(str(row))
        seen.add(payload)
    rule = [*source(table), "--key", "event_id,line", "--arrival-column", "received", "--delivery-columns", "meta.attempt"]
    rule += ["--from", "2026-09-10", "--to", "2026-09-10", "--tz", zone]
    same("the audit's copies", audit(*rule)["totals"]["copies"], len(before) - len(want))
    sql(run(0, "dedupe", "plan", *rule, "--format", "sql"))
    same("after the plan's SQL, by " + mode, rows(table), sorted(want))


check_printed_sql()
check_repair()
check_undone_partitions()
check_empty_partition()
check_plan_sql("copy-on-write", "UTC", timedelta())
check_plan_sql("merge-on-read", "Asia/Tokyo", timedelta(hours=9))
spark.stop()
