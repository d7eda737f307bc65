{{/*
A client may undo only the statement that failed and go on, as psql does with ON_ERROR_ROLLBACK. So all that follows
the lock is one statement, which first checks that it has the lock. The lock cannot be inside, as DO takes the snapshot.
*/}}
{{define "script" -}}
{{template "heading" .}}
-- Run it with psql -X -v ON_ERROR_STOP=1, so that a failure shows in the exit code.

BEGIN ISOLATION LEVEL REPEATABLE READ;
SET LOCAL client_encoding = 'UTF8'; SET LOCAL lock_timeout = '3s';
{{template "steps" slice .Steps 0 1}}
DO {{.DollarQuote}} BEGIN
{{template "settings"}}
{{range slice .Steps 1}}
{{- with .Purpose}}
-- {{.}}
{{end}}{{.Procedural}};
{{end}}
END {{.DollarQuote}};

COMMIT;
{{end}}

{{/* None of these takes the snapshot, so a LOCK can still come before it. */}}
{{define "settings" -}}
-- A value's text, and so what is equal, must not depend on who connects.
SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex';
SET LOCAL lc_monetary = 'C'; SET LOCAL quote_all_identifiers = off;
-- A policy that would hide rows is an error, and a lock that is not soon had ends the run.
SET LOCAL row_security = off; SET LOCAL lock_timeout = '3s';
-- The planner takes a day filter to pass very few rows, and a nested loop over many would never end.
SET LOCAL enable_nestloop = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB';
{{- end}}

{{/*
This lock lets every read and write through, and holds off changes to the table's definition and other repairs.
It comes before the snapshot, so that what is checked next is what the rest will meet.
*/}}
{{define "guard" -}}
{{step "Hold off changes to the table's definition"}}
-- Other sessions can still read and write the table.
LOCK TABLE {{.Table.From}} IN SHARE UPDATE EXCLUSIVE MODE
{{step ""}}
SET LOCAL idle_in_transaction_session_timeout = '1min'
{{step ""}}
SET CONSTRAINTS ALL IMMEDIATE
{{step ""}}
SELECT set_config('synchronous_commit', 'local', TRUE) WHERE current_setting('synchronous_commit') = 'off'

{{check "table_locked"}}
current_setting('transaction_isolation') = 'repeatable read' AND EXISTS (
  SELECT 1 FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'ShareUpdateExclusiveLock'
    AND relation = {{.Table.Dialect.Literal .Table.From}}::regclass)

{{template "take_turn" .}}

{{check "table_unchanged"}}
{{.Table.Guard}}
{{- end}}

{{/* An apply or an undo of the same plan needs the quarantine, so none can commit between the snapshot and the turn. */}}
{{define "guard_purge" -}}
{{if .ReuseQuarantine}}
{{step "Lock the quarantine"}}
LOCK TABLE {{.Quarantine.From}}
{{end}}
{{template "take_turn" .}}
{{- end}}

{{/* Other runs wait on this lock, which needs no privilege. To wait for it here would leave the snapshot behind. */}}
{{define "take_turn" -}}
{{check "turn_taken"}}
pg_try_advisory_xact_lock('{{.Turn}}'::bigint)
{{- end}}

{{/*
The quarantine gets the columns' types and nothing else. Default privileges, or no row policies, would show its rows
to roles that cannot read the table. A publication of all tables would block undo without a replica identity.
*/}}
{{define "create_tables" -}}
{{template "create_log" .}}
{{setup "Create the quarantine, for its owner's eyes only"}}
-- An empty table with the same columns, on which no other role keeps a privilege.
CREATE TABLE {{.Quarantine.From}} AS SELECT t.* FROM {{.Table.From}} AS t WITH NO DATA
{{setup ""}}
ALTER TABLE {{.Quarantine.From}} REPLICA IDENTITY FULL
{{setup ""}}
SELECT set_config('unreplay.source', {{.Table.Dialect.Literal .Table.From}}, TRUE), set_config('unreplay.quarantine', {{.Table.Dialect.Literal .Quarantine.From}}, TRUE)
{{setup ""}}
DO $$ DECLARE quarantine regclass := current_setting('unreplay.quarantine'); reader text;
BEGIN
  FOR reader IN
    SELECT DISTINCT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
    FROM pg_class AS c, aclexplode(c.relacl) AS a
    WHERE c.oid = quarantine AND a.grantee <> c.relowner
  LOOP EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', quarantine, reader); END LOOP;
  IF (SELECT relrowsecurity FROM pg_class WHERE oid = current_setting('unreplay.source')::regclass)
  THEN EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', quarantine); END IF;
END $$
{{- end}}

{{/*
The rows that stay are locked too: the proofs see a snapshot, and would not notice one being changed or deleted meanwhile.
With NOWAIT it is always this transaction that gives way, and never a writer's that loses a deadlock.
The lock holds off new references too. One that came after the snapshot fails the DELETE, whatever its ON DELETE says.
*/}}
{{define "move_to_quarantine" -}}
{{step "Rank each key's rows and list the ones to remove"}}
-- This only lists where the rows lie, for each key that loses one.
CREATE TEMP TABLE unreplay_removal AS
{{template "removal" .Ranking}}
SELECT row_home, row_id, is_removed
FROM (SELECT row_home, row_id, is_removed, MAX(is_removed) OVER (PARTITION BY key_id) AS is_touched FROM decided) AS marked
WHERE is_touched = 1

{{step "Lock them, and the rows that stay in their place"}}
-- If another session is changing one of them, this fails at once and nothing changes.
SELECT COUNT(*) FROM (
  SELECT 1 FROM {{.Table.From}} AS t WHERE {{template "listed" .}} FROM unreplay_removal)) FOR UPDATE OF t NOWAIT
) AS locked

{{step "Move them to the quarantine"}}
-- This is the only change to the table. Each row that it deletes goes whole into the quarantine.
WITH moved AS (
  DELETE FROM {{.Table.From}} AS t WHERE {{template "listed" .}} FROM unreplay_removal WHERE is_removed = 1))
  RETURNING t.*)
INSERT INTO {{.Quarantine.From}} SELECT * FROM moved
{{step ""}}
DROP TABLE unreplay_removal
{{- end}}

{{/*
Opens a condition that t is one of a list of rows; a FROM and two brackets close it. A ctid is only good within one
transaction, and repeats across partitions. Where there are none, the rows are fetched by it without a scan.
*/}}
{{define "listed" -}}
{{if .Table.Partitioned}}{{.Table.ReadFilter}} AND ((t.tableoid, t.ctid) IN (SELECT row_home, row_id
{{- else}}t.ctid = ANY (ARRAY(SELECT row_id{{end}}
{{- end}}

{{/*
Without the lock, a key that was erased after the snapshot would come back. Identity columns keep their numbers.
The INSERT calls no function of ours, and those of the table's constraints and indexes may need the user's path.
*/}}
{{define "restore" -}}
{{step "Lock the rows that stayed"}}
SELECT COUNT(*) FROM (
  SELECT 1 FROM {{.Table.From}} AS t
  WHERE {{template "listed" .}} FROM (SELECT unreplay_home AS row_home, unreplay_id AS row_id FROM unreplay_rows_before) AS stayed))
  FOR SHARE OF t NOWAIT
) AS locked

{{step "Put the quarantined rows back"}}
SET LOCAL search_path TO DEFAULT
{{step ""}}
INSERT INTO {{.Table.From}} ({{template "names" .}}) OVERRIDING SYSTEM VALUE
SELECT {{template "stored_names" .}} FROM {{.Quarantine.From}}
{{step ""}}
SET LOCAL search_path = pg_catalog, pg_temp
{{- end}}
