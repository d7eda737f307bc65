"""Checks the program against Spark and pyiceberg, on the catalog whose URL is given."""

import glob
import os
import sys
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


def expire(table: str) -> None:
    """Uses the Java API, which by itself chooses to delete what the manifests mark as deleted."""
    jvm: Any = spark.sparkContext._jvm
    loaded = jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, table)
    loaded.expireSnapshots().expireOlderThan(2**62).commit()


def events(first: int, end: int) -> str:
    return f"""SELECT CONCAT('e', id), TIMESTAMP '2026-09-01' + MAKE_INTERVAL(0, 0, 0, 0, CAST(id AS INT)), CAST(id AS INT),
        CAST(id / 4 AS DECIMAL(9, 2)), NAMED_STRUCT('city', CONCAT('c', id % 3), 'tags', ARRAY(id)), MAP('k', id / 2) FROM RANGE({first}, {end})"""


def check_repair() -> None:
    table = "db.events"
    sql(f"""CREATE TABLE {table} (id STRING, event_timestamp TIMESTAMP, n INT, price DECIMAL(9, 2), place STRUCT<city: STRING, tags: ARRAY<BIGINT>>,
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
    for change in ["bucket(3, n)", "truncate(10, price)", "place.town AS town"]:
        sql(f"ALTER TABLE {table} ADD PARTITION FIELD {change}")
    sql(f"INSERT INTO {table} {events(100, 102)}")
    added = sorted(set(rows(table)) - set(before))
    sql(f"CALL lake.system.expire_snapshots(table => '{table}', older_than => TIMESTAMP '2999-01-01')")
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
    sql(f"""INSERT INTO {table} SELECT /*+ COALESCE(1) */ k, CAST(a AS DOUBLE), MAP('at', CAST('2026-09-01 00:00:00.00000' || t AS TIMESTAMP)) FROM VALUES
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


def check_plan_sql() -> None:
    """Runs on the table that check_repair leaves."""
    table = "db.events"
    before = rows(table)
    sql(run(0, "dedupe", "plan", *source(table), "--format", "sql", "--to", "2026-09-30", "--tz", "Asia/Tokyo"))
    after = rows(table)
    same("the events, and the copies left, after the plan's SQL", [set(after), len(after) - len(set(after))], [set(before), 0])


check_printed_sql()
check_repair()
check_plan_sql()
spark.stop()
