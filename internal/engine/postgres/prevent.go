package postgres

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

var (
	// oneSpelling lists the types, besides times and enums, whose equal values have equal text.
	oneSpelling = []string{"smallint", "integer", "bigint", "uuid", "boolean", "bytea", "text", "character varying", "character"}
	// steadyText lists the other types whose text no setting makes coarser.
	steadyText = []string{"numeric", "json", "jsonb", "xml", "inet", "interval"}
)

// GuardText implements sqlgen.TextGuard. Any other type may hold a float or a zoned time.
func (d dialect) GuardText(columns []sqlgen.Column) string {
	var hasFloats, mayHoldTimes bool
	for _, column := range columns {
		switch base := strings.TrimSuffix(column.Base, "[]"); {
		case column.Kind == sqlgen.KindText, column.Kind == sqlgen.KindTime:
		case slices.Contains(oneSpelling, base), slices.Contains(steadyText, base):
		case base == "real" || base == "double precision":
			hasFloats = true
		default:
			mayHoldTimes = true
		}
	}
	condition := "CAST(current_setting('extra_float_digits') AS integer) > 0"
	if mayHoldTimes {
		condition += " AND current_setting('DateStyle') LIKE 'ISO%'"
	} else if !hasFloats {
		return ""
	}
	return fmt.Sprintf("CAST(CASE WHEN %s THEN 'true' ELSE %s END AS boolean)",
		condition, d.Literal("to tell rows apart, set extra_float_digits to 1 and DateStyle to ISO"))
}

// treeMember is a row of the "index_tree" template.
type treeMember struct {
	ID, ParentID                  string
	Name                          sqlgen.Name
	Kind                          string
	DividedByExpression, HasHeirs bool
}

// indexColumn is a row of the "index_columns" template.
type indexColumn struct {
	Name                            string
	FoldsText, IsEnum, DividesTable bool
}

// uniqueIndex is what the "unique_index" template is given. Keyless is empty if NULL is the only empty key.
type uniqueIndex struct {
	Tables         []indexedTable
	Terms, Keyless string
	NullsAreEqual  bool
}

// indexedTable is the table or a partition, with each name spelled for SQL.
type indexedTable struct {
	Table, Index, QualifiedIndex, ParentIndex string
	IsPartitioned                             bool
}

// UniqueIndex implements engine.Indexer.
func (t *table) UniqueIndex(ctx context.Context, source *sqlgen.Source, name string) (result engine.Index, err error) {
	var index uniqueIndex
	index.Tables, err = t.tablesToIndex(ctx, name)
	if err != nil {
		return result, err
	}
	listed, err := engine.Select[indexColumn](ctx, t, t.catalog("index_columns", t.name))
	if err != nil {
		return result, err
	}
	facts := map[string]indexColumn{}
	for _, column := range listed {
		facts[column.Name] = column
	}
	source = source.Unaliased(func(column *sqlgen.Column) {
		if facts[column.Name].IsEnum {
			column.Kind, column.Base = sqlgen.KindNumber, "integer" // An index may compare an enum, but not take its text.
		}
	})

	var terms []string
	unique := source.Unique()
	for _, column := range unique {
		term, err := t.indexTerm(column, facts)
		if err != nil {
			return result, err
		}
		terms = append(terms, term)
		result.Columns = append(result.Columns, column.Name)
	}
	for _, column := range listed {
		if !column.DividesTable || slices.Contains(terms, t.dialect.Quote(column.Name)) {
			continue
		}
		if !source.IsCompared(column.Name) {
			return result, fault.Inputf("%s is partitioned by %s, which a unique index must include, and which differs between copies, "+
				"so the index would let them in; use --as merge", t.table.Label, column.Name)
		}
		terms = append(terms, t.dialect.Quote(column.Name))
		if !slices.Contains(result.Columns, column.Name) {
			result.Columns = append(result.Columns, column.Name)
		}
	}
	index.Terms = strings.Join(terms, ", ")
	if len(terms) > 1 || unique[0].Kind == sqlgen.KindText {
		index.Keyless = source.Keyless()
	}
	index.NullsAreEqual = len(terms) > 1 && t.version >= 15

	result.SQL = sqlgen.Render(t.dialect, "unique_index", index)
	result.Notes = []string{"Writers carry on while it is built. Run each statement on its own and outside a transaction, " +
		"as psql -v ON_ERROR_STOP=1 -f FILE does. If a copy lands meanwhile, the build fails and leaves an invalid index: " +
		"remove that with DROP INDEX CONCURRENTLY, repair the table, and build it again."}
	if added := result.Columns[len(unique):]; len(added) > 0 {
		result.Notes = append(result.Notes, "It has to include "+words.List(added, len(added))+", by which the table is partitioned. "+
			"A copy has the same value there, and is rejected. A conflict that differs there is let in.")
	}
	if len(terms) > 1 && !index.NullsAreEqual {
		result.Notes = append(result.Notes, "Before PostgreSQL 15, it lets in a copy that is NULL in one of these columns.")
	}
	return result, nil
}

// indexTerm is equal for two rows exactly if the column is, so that aB is not rejected for Ab, nor 1.0 for 1.00.
func (t *table) indexTerm(column sqlgen.Column, facts map[string]indexColumn) (string, error) {
	fact, isOwn := facts[column.Name]
	isExact := column.Kind == sqlgen.KindTime || slices.Contains(oneSpelling, column.Base) ||
		(column.Base == "numeric" && strings.HasPrefix(column.Type, "numeric("))
	switch {
	case isExact && isOwn && !fact.FoldsText:
		return column.SQL, nil
	case column.Kind == sqlgen.KindText || column.Base == "numeric":
		return t.dialect.Text(column), nil
	case isExact:
		return "(" + column.SQL + ")", nil
	}
	return "", fault.Inputf("%s is %s, which an index cannot compare exactly; use --as merge", column.Name, column.Type)
}

// tablesToIndex lists the table and then its partitions, each after its parent.
func (t *table) tablesToIndex(ctx context.Context, name string) ([]indexedTable, error) {
	tree, err := engine.Select[treeMember](ctx, t, t.catalog("index_tree", t.name))
	if err != nil {
		return nil, err
	}
	var tables []indexedTable
	indexOf := map[string]string{}
	for i, member := range tree {
		switch {
		case member.Kind != "r" && member.Kind != "p":
			return nil, fault.Inputf("%s is a view or a foreign table, and a unique index belongs on the table behind it", member.Name)
		case member.HasHeirs:
			return nil, fault.Inputf("other tables inherit from %s, and no index covers them all; use --as merge", member.Name)
		case member.DividedByExpression:
			return nil, fault.Inputf("%s is partitioned by an expression, so PostgreSQL allows it no unique index; use --as merge", member.Name)
		}
		own := name
		if i > 0 {
			own = member.Name.Table + "_" + name
		}
		index := sqlgen.Name{Schema: member.Name.Schema, Table: shortened(own)}
		indexOf[member.ID] = t.dialect.Reference(index)
		tables = append(tables, indexedTable{Table: t.dialect.Reference(member.Name), Index: t.dialect.Quote(index.Table),
			QualifiedIndex: indexOf[member.ID], ParentIndex: indexOf[member.ParentID], IsPartitioned: member.Kind == "p"})
	}
	return tables, nil
}

// shortened ends a name that is too long with its checksum, as the server would cut two such names to one.
func shortened(name string) string {
	if len(name) <= longestName {
		return name
	}
	sum := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
	return strings.ToValidUTF8(name[:longestName-len(sum)], "") + sum
}

// LongestName implements engine.NameLimiter.
func (*table) LongestName() int { return longestName }
