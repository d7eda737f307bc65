package clickhouse

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// entry is a row of system.tables.
type entry struct {
	sqlgen.Name
	UUID, Engine, FullEngine, Comment string
	PartitionKey, StoragePolicy       string
	Rows, Bytes                       int64
}

// listEntries lists one database, or every one of the user's if it is given none.
func (s *session) listEntries(ctx context.Context, database string) ([]entry, error) {
	return engine.Select[entry](ctx, s, render("catalog_entries", about{Database: literalIfSet(database)}))
}

func literalIfSet(text string) string {
	if text == "" {
		return ""
	}
	return literal(text)
}

// about is a table's name as two literals.
type about struct{ Database, Table string }

func aboutName(name sqlgen.Name) about { return about{literal(name.Schema), literal(name.Table)} }

// findEntry looks in every database for a name that has none, as a Distributed table gives where each shard has its own.
func (s *session) findEntry(ctx context.Context, name sqlgen.Name) (entry, bool, error) {
	entries, err := engine.Select[entry](ctx, s, render("catalog_entries", about{literalIfSet(name.Schema), literal(name.Table)}))
	if err != nil || len(entries) == 0 {
		return entry{}, false, err
	}
	return entries[0], true, nil
}

func (e entry) isView() bool      { return strings.HasSuffix(e.Engine, "View") }
func (e entry) isMergeTree() bool { return strings.HasSuffix(e.Engine, "MergeTree") }

func (e entry) storesRows() bool {
	return e.isMergeTree() || slices.Contains([]string{"Distributed", "Memory", "Log", "TinyLog", "StripeLog"}, e.Engine)
}

// isQueue reports a table whose rows are gone once they have been read.
func (e entry) isQueue() bool {
	return slices.Contains([]string{"Kafka", "RabbitMQ", "NATS", "FileLog"}, e.Engine) || strings.HasSuffix(e.Engine, "Queue")
}

var mergingEngine = regexp.MustCompile(`^(?:Replicated|Shared)?(\w*)MergeTree$`)

// merging says how a merge joins rows that share the sorting key, as in "Replacing". It is empty if a merge keeps them all.
func (e entry) merging() string {
	if match := mergingEngine.FindStringSubmatch(e.Engine); match != nil {
		return match[1]
	}
	return ""
}

var afterKeys = regexp.MustCompile(` (SAMPLE BY|TTL|SETTINGS) `)

// engineWithKeys is the engine with its partition, primary and sorting keys. Only this spelling of them says which run backwards.
func (e entry) engineWithKeys() string {
	masked := quoted.ReplaceAllStringFunc(e.FullEngine, func(text string) string { return strings.Repeat("_", len(text)) })
	if end := afterKeys.FindStringIndex(masked); end != nil {
		return e.FullEngine[:end[0]]
	}
	return e.FullEngine
}

// shardTable names the table that a Distributed one reads on each shard.
func (e entry) shardTable() (sqlgen.Name, bool) {
	_, arguments := splitCall(e.FullEngine)
	if e.Engine != "Distributed" || len(arguments) < 3 {
		return sqlgen.Name{}, false
	}
	return sqlgen.Name{Schema: unquote(arguments[1]), Table: unquote(arguments[2])}, true
}

// catalogColumn is a row of system.columns.
type catalogColumn struct{ Name, Type, DefaultKind, Default string }

// storedColumns leaves out ALIAS and EPHEMERAL columns, which hold no value.
func (s *session) storedColumns(ctx context.Context, name sqlgen.Name) ([]catalogColumn, error) {
	return engine.Select[catalogColumn](ctx, s, render("stored_columns", aboutName(name)))
}

func (e entry) describe(columns []catalogColumn) sqlgen.Table {
	table := sqlgen.Table{
		Dialect: dialect{}, Label: e.String(), From: reference(e.Name), ID: e.UUID, ListedRows: e.Rows, RoundsText: true, ExactTypes: true,
	}
	if owner, isQuarantine := strings.CutPrefix(e.Comment, sqlgen.QuarantineMark); isQuarantine {
		table.Owner = owner
	}
	for _, found := range columns {
		column := newColumn(found.Name, found.Type)
		column.Generated = found.DefaultKind == "MATERIALIZED"
		table.Columns = append(table.Columns, column)
	}
	return table
}

// Lookup implements engine.Database.
func (s *session) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	found, exists, err := s.findEntry(ctx, name)
	if !exists {
		return sqlgen.Table{}, false, err
	}
	columns, err := s.storedColumns(ctx, name)
	return found.describe(columns), true, err
}

// SizeOf implements engine.Database.
func (s *session) SizeOf(ctx context.Context, name sqlgen.Name) (engine.Size, bool, error) {
	found, exists, err := s.findEntry(ctx, name)
	if !exists {
		return engine.Size{}, false, err
	}
	rows, err := engine.SelectOne[int64](ctx, s, render("count_all", reference(name)))
	return engine.Size{Rows: rows, Bytes: found.Bytes, Owner: found.describe(nil).Owner}, true, err
}

const namePart = "(`(?:[^`\\\\]|\\\\.)+`|[^.`]+)"

var (
	plainName = regexp.MustCompile(`^[^.` + "`" + `]*$`)
	wholeName = regexp.MustCompile("^(?:" + namePart + `\.)?` + namePart + "$")
)

// spell writes a name so that readName reads it back.
func spell(name sqlgen.Name) string {
	parts := []string{name.Schema, name.Table}
	for i, part := range parts {
		if !plainName.MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// readName reads TABLE or DATABASE.TABLE. A part with a dot needs backticks.
func readName(text, database string) (sqlgen.Name, bool) {
	match := wholeName.FindStringSubmatch(text)
	if match == nil {
		return sqlgen.Name{}, false
	}
	if match[1] != "" {
		database = unquote(match[1])
	}
	return sqlgen.Name{Schema: database, Table: unquote(match[2])}, true
}
