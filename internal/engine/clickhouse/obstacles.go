package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// rowNaming are the table's settings under which a row keeps its block number and offset through merges.
var rowNaming = []string{"enable_block_number_column", "enable_block_offset_column"}

// throughView never loses an event, as OPTIMIZE … DEDUPLICATE BY or a ReplacingMergeTree would where a key has two payloads.
const throughView = "Read it through the view that unreplay prevent --as view prints, which hides only the copies"

// selectIfAllowed gives no rows to a user who may not read the system table.
func selectIfAllowed[Result any](ctx context.Context, s *session, sql string) (results []Result, allowed bool, err error) {
	results, err = engine.Select[Result](ctx, s, sql)
	if codeOf(err) == codeAccessDenied {
		return nil, false, nil
	}
	return results, true, err
}

func (t *table) inspectForRepair(ctx context.Context) error {
	policies, _, err := selectIfAllowed[string](ctx, t.session, render("row_policies", aboutName(t.stored.Name)))
	t.hasPolicy = t.isScreened || len(policies) > 0
	if err != nil || t.entry.Engine != "MergeTree" {
		return err
	}
	isSet := func(name, value string) bool {
		return regexp.MustCompile(`\b` + name + ` = '?(?i:` + value + `)\b`).MatchString(t.entry.FullEngine)
	}
	t.namesRows = true
	for _, name := range rowNaming {
		if isSet(name, "1|true") {
			continue
		}
		byDefault, _, err := selectIfAllowed[string](ctx, t.session, render("table_default", literal(name)))
		if err != nil {
			return err
		}
		t.namesRows = t.namesRows && !isSet(name, "0|false") && slices.Equal(byDefault, []string{"1"})
	}
	layout := struct{ Engine, Policy, Granularity string }{
		t.entry.engineWithKeys(), literal(t.entry.StoragePolicy), granularity.FindString(t.entry.FullEngine),
	}
	t.described.Stepwise = &sqlgen.Stepwise{
		Layout: render("same_layout", layout), Storage: render("storage", layout), WorkPrefix: t.workPrefix(),
	}
	t.described.Guard = render("as_inspected", struct {
		Database, Table, UUID, Columns string
	}{literal(t.entry.Schema), literal(t.entry.Table), literal(t.entry.UUID), sqlgen.SpellList(t.columns, func(c catalogColumn) string {
		return "(" + literals([]string{c.Name, c.Type}) + ")"
	})})
	return nil
}

// granularity finds the one setting that two tables must share for a part to move between them.
var granularity = regexp.MustCompile(`\bindex_granularity_bytes = \d+`)

// obstacle says why the table cannot be repaired, and what to do instead.
func (t *table) obstacle() (why, instead string) {
	switch name := t.entry.Engine; {
	case t.IsView():
		return "it is a view", "Audit the table behind it"
	case name == "Distributed":
		return "it is a Distributed table, and a repair cannot be proved across servers", throughView +
			". Copies within one shard can be removed from that shard's own table, if that is a plain MergeTree"
	case t.entry.merging() != "":
		return "it is a " + name + ", whose merges join rows while a repair would be counting them", throughView
	case strings.HasPrefix(name, "Replicated"), strings.HasPrefix(name, "Shared"):
		return "it is a " + name + ", and a repair cannot be proved across replicas", throughView
	case name != "MergeTree":
		return "its engine is " + name + ", and only a MergeTree can be repaired", throughView
	case strings.Trim(t.entry.UUID, "0-") == "":
		return "its database is of the old Ordinary kind, which cannot tell a table from one that replaces it", throughView
	case t.hasPolicy:
		return "it has a row policy, which a DELETE ignores and a quarantine would lack", throughView
	}
	for _, column := range t.described.Columns {
		if isUnsteady(column) {
			return fmt.Sprintf("equal values of %s, which is %s, can differ in their bytes", column.Name, column.Type), throughView
		}
		if strings.HasPrefix(column.Name, sqlgen.OwnPrefix) || slices.Contains(rowPlace, column.Name) {
			return "a repair needs the name of its column " + column.Name, "Rename that column"
		}
	}
	return "", ""
}

// rowPlace are the virtual columns by which a repair names a row.
var rowPlace = []string{"_partition_id", "_block_number", "_block_offset"}

func (t *table) namingAdvice() string {
	return "A repair needs two table settings that tell equal rows apart. This turns them on, and changes no row: " +
		render("name_rows", reference(t.entry.Name))
}

// Limits implements engine.Limited.
func (t *table) Limits() (limits convention.Limits) {
	if why, instead := t.obstacle(); why != "" {
		limits.NoRepair = fmt.Sprintf("This table cannot be repaired, as %s. %s.", why, instead)
	} else if !t.namesRows {
		limits.BeforeRepair = t.namingAdvice()
	}
	limits.Unchecked = strings.Join(t.blindSpots(), " ")
	return limits
}

func (t *table) blindSpots() (sentences []string) {
	if slices.Contains([]string{"Summing", "Aggregating", "Graphite", "Coalescing"}, t.stored.merging()) {
		sentences = append(sentences, fmt.Sprintf("A %s folds the rows that share a sorting key into one. A copy that has been added "+
			"into a sum leaves no trace, so the sums could not be checked. "+
			"Audit the table of events from which this one is filled.", t.stored.Engine))
	}
	if t.stored.merging() != "" && t.stored.PartitionKey != "" && t.areSettingsFixed {
		sentences = append(sentences, "The user may change no setting, so FINAL may have hidden copies in different partitions, "+
			"which no merge removes. Audit as a user with readonly = 2.")
	}
	if t.isScreened {
		sentences = append(sentences, "A row policy applies to this user, so some rows may not have been read. "+
			"Audit as a user who sees them all.")
	}
	return sentences
}

// CheckRepair implements engine.Repairable.
func (t *table) CheckRepair(ctx context.Context) error {
	if why, instead := t.obstacle(); why != "" {
		return fault.Refusedf("cannot repair %s, as %s. %s", t.entry.Name, why, instead)
	}
	if !t.namesRows {
		return fault.Refusedf("cannot repair %s yet. %s", t.entry.Name, t.namingAdvice())
	}
	databases, _, err := selectIfAllowed[string](ctx, t.session, render("database_engine", aboutName(t.entry.Name)))
	if slices.Contains(databases, "Replicated") {
		return fault.Refusedf("cannot repair %s, as its database would repeat each step on other replicas. %s", t.entry.Name, throughView)
	}
	return err
}

// Warnings implements engine.Database.
func (t *table) Warnings(ctx context.Context) []string {
	warnings := []string{
		"ClickHouse has no transactions. An apply or an undo that is cut off stays half done, with no row lost, until it is run again.",
		"Whoever may read every table of the quarantine's database can read the removed rows. " +
			"If this table is more closely guarded, give --quarantine-table DATABASE.TABLE.",
	}
	if _, allowed, _ := selectIfAllowed[string](ctx, t.session, render("row_policies", aboutName(t.entry.Name))); !allowed {
		warnings = append(warnings, "The user may not read system.row_policies, so a row policy for other users would go unnoticed.")
	}
	if strings.Contains(t.entry.FullEngine, " TTL ") {
		warnings = append(warnings, "The table has a TTL and the quarantine has none, so the removed rows last until they are purged.")
	}
	if views, _ := engine.Select[string](ctx, t, render("views_fed", aboutName(t.entry.Name))); len(views) > 0 {
		warnings = append(warnings, "Neither the repair nor an undo reaches what these materialized views have stored: "+words.List(views, 5)+".")
	}
	return warnings
}
