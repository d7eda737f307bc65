package spec

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/notify"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/report"
)

// New returns the defaults.
func New() Spec {
	var s Spec
	for _, setting := range s.Settings() {
		if setting.Default != "" {
			_ = setting.Set(setting.Default) // The defaults are valid.
		}
	}
	s.given = nil
	return s
}

// Settings is the one list of the flags and of the keys of unreplay.yaml. Each writes to its field of s.
// In a usage, the word in backquotes names the value.
func (s *Spec) Settings() []Setting {
	all := slices.Concat(s.planSettings(), s.ruleSettings(), s.missingSettings(), s.historySettings(), s.sourceSettings(),
		s.watchSettings(), s.runSettings())
	for i := range all {
		all[i].spec = s
	}
	return all
}

func (s *Spec) planSettings() []Setting {
	return []Setting{
		Text("plan-file", &s.PlanFile, "save the plan to this `FILE` (default "+DefaultPlanFile+", or none with --format sql)").of(Plan).path(),
		Text("cleaned-file", &s.CleanedFile, "for files: the new `FILE` that apply writes").of(Plan).path(),
		Switch("in-place", &s.InPlace, "for files: rewrite those that hold copies, under their own names").of(Plan),
		Text("quarantine-dir", &s.QuarantineDir, "with --in-place: the `DIR` for the originals (default: beside the source)").of(Plan).path(),
		Text("quarantine-table", &s.Quarantine, "for a table: the new `TABLE` for the removed rows").of(Plan | Apply),
		parsed("quarantine-expiry", &s.QuarantineDays, parseExpiry, "BigQuery: the quarantine expires this many `DAYS` after apply, such as 30d").
			of(Plan).onlyFor("BigQuery"),
		Choice("conflicts", &s.Conflicts, "for a key with several payloads", dedupe.KeepAll, dedupe.KeepFirst, dedupe.KeepLast).of(Plan),
		Switch("plain-table", &s.PlainTable, "repair it as a plain table, though it looks like a change stream").of(Plan | Prevent),
	}
}

// DefaultPlanFile is where a plan is saved unless another file is named.
const DefaultPlanFile = "unreplay-plan.json"

func (s *Spec) ruleSettings() []Setting {
	rule := &s.Rule
	return []Setting{
		Text("table", &s.Origin.Table, "the `TABLE` or SCHEMA.TABLE of a database").of(openers | Undo | Inspect).onlyFor("a database"),
		Names("key", &rule.Key, "the `COLUMNS` that identify an event").of(openers).Or(convention.DefaultKey),
		Text("time-column", &rule.TimeColumn, "the `COLUMN` with the event time").of(openers).Or(convention.DefaultTimeColumn),
		Names("delivery-columns", &rule.DeliveryColumns, "`COLUMNS` that the loader writes, which differ between copies").of(readers),
		Text("arrival-column", &rule.ArrivalColumn, "a delivery `COLUMN` that says when a row landed").of(readers),
		Text("where", &rule.Where, "audit only the rows that meet this `CONDITION`, in the engine's own SQL").of(openers),
		Choice("confidence", &s.Confidence, "how sure the key is; if low, its repeats are a warning and cannot be repaired",
			audit.ConfidenceHigh, audit.ConfidenceLow).of(audits | Plan | Prevent),
		Text("diff-column", &rule.DiffColumn, "a change stream's `COLUMN` of 1 (add) and -1 (retract); needs --arrival-column").of(readers),
		Text("revision-column", &rule.RevisionColumn, "each row replaces those of its key that are lower in this `COLUMN`").of(readers),
		Names("measure", &rule.MeasureColumns, "add up this `COLUMN`, as stored and as corrected (repeatable)").of(withKeys),
		Text("by", &rule.ByColumn, "break the rows and copies down by this `COLUMN`").of(withKeys),
		parsed("allowed-lateness", &s.AllowedLateness, parseAllowance, "count the rows that arrived later than this `TIME`, such as 10m").
			of(withKeys),
		Text("tz", &rule.TZ, "the `ZONE` that days are cut in: UTC or Area/City").of(openers | Scan).Or("UTC"),
		parsed("from", &s.Range.From, parseDay, "the first `DAY`, such as 2026-09-07").of(openers | Scan),
		parsed("to", &s.Range.To, parseDay, "the last `DAY`").of(openers | Scan),
		parsed("last", &s.Last, parseDays, "this many whole `DAYS` and today, such as 30d (default 90d on BigQuery)").of(openers | Scan),
		Switch("all", &s.All, "the whole table, undated rows included (the default except on BigQuery)").of(openers | Scan),
		Text("changed-since", &s.ChangedSince,
			"only the days that have received rows since this `TIME`, or in the last 36h or 2d").of(audits | Scan),
		parsed("lookback", &rule.LookbackDays, parseDays, "how many `DAYS` around the range to seek originals, if the time is a delivery column").
			of(readers | Scan).Or(fmt.Sprint(convention.DefaultLookbackDays, "d")),
		parsed("baseline", &s.Baseline, parsePeriod, "take expected rows from the days `FROM..TO` only").of(withVolume),
		Number("expected-daily-rows", &s.ExpectedDailyRows, "expect `N` rows a day, instead of a baseline").of(withVolume),
		Text("count-column", &rule.CountColumn, "each row stands for as many as this `COLUMN` says").of(Volume),
		Number("samples", &s.Samples, "show the `N` most repeated keys (default 10 on a terminal)").of(readers&^Prevent | Demo | Scan),
	}
}

func (s *Spec) historySettings() []Setting {
	h := &s.History
	return []Setting{
		Repeated("history", &h.Files, "a `[METRIC=]FILE` of backlog and workers over time: CSV, or a saved reply (repeatable)").
			of(withHistory).path(),
		Text("subscription", &h.Pipeline.Subscription, "the Pub/Sub subscription's `NAME`").of(withHistory),
		Names("job", &h.Pipeline.Jobs, "the Dataflow job's `NAME` (repeatable)").of(withHistory),
		Text("region", &h.Pipeline.Region, "the job's `REGION` (default any)").of(withHistory),
		Text("project", &h.Pipeline.Project, "the `PROJECT` of the subscription and the job (default a BigQuery table's)").of(withHistory),
		Text("prometheus", &h.Prometheus, "read history from the Prometheus server at this `URL`").of(withHistory),
		Text("consumer-group", &h.Pipeline.ConsumerGroup, "the Kafka consumer `GROUP` whose lag and offsets to read (default the only one)").
			of(withHistory),
		Repeated("prometheus-query", &h.Queries, "a metric's PromQL, as `METRIC=QUERY` (repeatable)").of(withHistory),
		Text("save-history", &h.Save, "keep the history in this `FILE`, for --history after it has expired").of(withHistory).path(),
		Length("retention", &h.Retention, "the `TIME` that a message can wait before it is lost (default the subscription's, or 7d)").
			of(withCause),
	}
}

func (s *Spec) sourceSettings() []Setting {
	origin := &s.Origin
	formats := strings.Join(parse.TimeFormats(), ", ")
	return []Setting{
		Text("time-format", &s.Rule.TimeFormat, "the `FORMAT` of times in text: "+formats+", or like %d.%m.%Y").of(openers | Pipeline),
		Text("delimiter", &origin.Delimiter, "the `CHARACTER` between the cells of a CSV file, or tab").of(openers),
		Text("encoding", &origin.Encoding, "the `ENCODING` of a text file: "+textfile.Encodings).of(openers),
		Text("quote", &origin.Quote, "the `CHARACTER` around the cells of a CSV file, or none (default \")").of(openers).onlyFor("CSV files"),
		Text("escape", &origin.Escape, "the `CHARACTER` before a quote inside a quoted cell, such as \\").of(openers).onlyFor("CSV files"),
		Repeated("null", &s.Rule.Nulls, "a `TEXT` that means NULL in a text file, as \\N, NULL and null do (repeatable)").
			of(openers).onlyFor("CSV and JSON files"),
		headerSetting(origin).of(openers).onlyFor("CSV files"),
		Text("records", &origin.Records, "the `MEMBER` of one JSON object that is the array of rows").of(openers).onlyFor("JSON files"),
		Text("billing-project", &origin.BillingProject, "BigQuery: the `PROJECT` that runs and pays for the jobs (default the table's)").
			of(openers | Apply | Undo | Inspect | Scan).onlyFor("a bq:// source"),
		Text("dbt", &s.Manifest, "list the models that read the table, from this `FILE`, dbt's manifest.json").of(readers | Scan).path(),
		Switch("dry-run", &s.DryRun,
			"BigQuery: print the SQL, the bytes and the price, and run nothing").of(openers | Apply | Undo | Scan).wholeRun(),
	}
}

// headerSetting has three states, as --no-header=false says that the first line is the header, however it looks.
func headerSetting(origin *audit.Origin) Setting {
	setting := Switch("no-header", &origin.NoHeader, "the first line of a CSV file is a row, and the columns are c1, c2 and so on")
	storeSwitch := setting.store
	setting.store = func(values []string) error {
		err := storeSwitch(values)
		origin.HasHeader = !origin.NoHeader
		return err
	}
	return setting
}

func (s *Spec) watchSettings() []Setting {
	return []Setting{
		Text("ledger", &s.Ledger, "remember findings and day counts between runs in this `FILE`").of(watchers).wholeRun().path(),
		Length("max-age", &s.MaxAge, "fail if the newest row is older than this `TIME`, such as 6h or 2d").of(audits | Scan),
		Text("owner", &s.Owner, "the `NAME` of whoever answers for the table").of(watchers),
		Text("notify", &s.Notify, "post to this webhook `URL` if a finding is new, grown or resolved, or a table failed").
			of(watchers).wholeRun(),
		Choice("notify-format", &s.NotifyFormat, "what to post, a chat message or the audit", notify.Text, notify.JSON).
			of(watchers).wholeRun(),
	}
}

func (s *Spec) runSettings() []Setting {
	return []Setting{
		Choice("format", &s.Format, "how to write the result", report.Table, report.JSON, report.Markdown, report.HTML,
			report.JUnit, report.CSV).of(watchers | Demo).wholeRun(),
		Text("output", &s.Output, "write the result to this `FILE`").of(watchers | Demo).wholeRun().path(),
		Text("save", &s.Save, "also write the audit as JSON to this `FILE`, for unreplay report").of(watchers | Demo).wholeRun().path(),
		Choice("fail-on", &s.FailOn, "the least severity that exits 1", audit.SeverityError, audit.SeverityWarning,
			audit.FailNever).of(watchers),
		Switch("quiet", &s.Quiet, "show no progress").of(Global).wholeRun(),
		parsed("timeout", &s.Timeout, time.ParseDuration, "give up after this `TIME`, such as 10m").of(Global),
		Text("now", &s.Now, "act as if it were this `TIME`, such as 2026-09-08T06:00:00Z").of(Global),
		parsed("memory-limit", &s.MemoryLimit, sizeFrom(64<<20), "DuckDB and files: spill to disk beyond this `SIZE` (default 1400MiB)").
			of(Global),
		parsed("max-bytes-billed", &s.MaxBytesBilled, sizeFrom(1), "BigQuery: the `SIZE` that the whole run may be billed (default 100GiB)").
			of(Global),
		Text("endpoint", &s.Endpoint, "send Google Cloud calls to this `URL`, with no credentials if it is loopback").of(Global),
		Text("config", &s.Config, "the `FILE` of tables and their settings (default "+config.Name+")").of(Global),
		Choice("color", &s.Color, "colour the verdicts", "auto", "always", "never").of(Global).wholeRun(),
	}
}

// As returns the spec for another command, without the settings that the command lacks.
func (s Spec) As(command Command) Spec {
	other := New()
	other.Command = command
	for _, setting := range other.Settings() {
		if s.Has(setting.Name) && setting.Commands&(command|Global) != 0 {
			_ = setting.setAll(s.Written(setting.Name)) // It has been read before.
		}
	}
	return other
}

// SettingsOf lists the settings of one command.
func (s *Spec) SettingsOf(command Command) []Setting {
	return slices.DeleteFunc(s.Settings(), func(setting Setting) bool { return setting.Commands&command == 0 })
}

// Setting returns the setting of that name, written as a flag or as a key. It must exist.
func (s *Spec) Setting(name string) Setting {
	all := s.Settings()
	return all[slices.IndexFunc(all, func(setting Setting) bool { return keyOf(setting.Name) == keyOf(name) })]
}
