package postgres

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// longestName is the bytes at which the server cuts a name, with only a notice. Cut short, it could be another table's.
const longestName = 63

// relation is a table or a view in the catalog, as the user's own session sees it.
type relation struct {
	Name        sqlgen.Name
	IsVisible   bool
	Kind        string
	IsPartition bool
	SearchPath  string
	MayRead     bool
	// HasWiderHeirs is set if tables inherit from it and add columns.
	HasWiderHeirs bool
}

func (s *session) listRelations(ctx context.Context) ([]relation, error) {
	rows, err := s.exec(ctx, `SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c.relispartition,
		  pg_catalog.current_setting('search_path'), pg_catalog.has_table_privilege(c.oid, 'SELECT'::pg_catalog.text),
		  c.relkind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" AND EXISTS (
		    SELECT 1 FROM pg_catalog.pg_inherits AS i JOIN pg_catalog.pg_attribute AS a ON a.attrelid OPERATOR(pg_catalog.=) i.inhrelid
		    WHERE i.inhparent OPERATOR(pg_catalog.=) c.oid AND a.attnum OPERATOR(pg_catalog.>) 0
		      AND a.attinhcount OPERATOR(pg_catalog.=) 0 AND NOT a.attisdropped)
		FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid OPERATOR(pg_catalog.=) c.relnamespace
		WHERE c.relkind OPERATOR(pg_catalog.=) ANY ('{r,p,v,m,f}'::pg_catalog."char"[])
		  AND n.nspname OPERATOR(pg_catalog.!~) '^(pg_|information_schema$)'::pg_catalog.text ORDER BY 1, 2`)
	if err != nil {
		return nil, err
	}
	relations := make([]relation, len(rows))
	for i, row := range rows {
		relations[i], err = engine.Decode[relation](row)
		if err != nil {
			return nil, err
		}
	}
	return relations, nil
}

// userTables spells the relations that are neither partitions nor ours.
func userTables(rows []relation) (names []string) {
	for _, row := range rows {
		if !row.IsPartition && !row.Name.IsOurs() {
			names = append(names, spell(row.Name))
		}
	}
	return names
}

// find matches the user's spelling against the catalog, under the user's own search path.
func (t *table) find(ctx context.Context, origin audit.Origin) error {
	rows, err := t.listRelations(ctx)
	if err != nil {
		return err
	}
	var found []relation
	listed := userTables(rows)
	parts := readName(origin.Table)
	for _, row := range rows {
		name := row.Name
		// SQL's reading folds letter case. The name exactly as it is typed counts too.
		withSchema := slices.Equal(parts, []string{name.Schema, name.Table}) || origin.Table == name.String()
		alone := slices.Equal(parts, []string{name.Table}) || origin.Table == name.Table
		if withSchema || (row.IsVisible && alone) {
			found = append(found, row)
		}
	}
	switch {
	case origin.Table == "":
		return fault.Inputf("%s is a database, so name a table with --table. %s", origin.Source, words.Suggest("", listed))
	case len(found) == 0:
		return fault.Inputf("%s has no table %q. %s", origin.Source, origin.Table, suggest(origin.Table, listed))
	case len(found) > 1:
		return fault.Inputf("--table %q could be %s or %s; give the schema too, with each name in double quotes", origin.Table,
			dialect{}.Reference(found[0].Name), dialect{}.Reference(found[1].Name))
	}
	t.name = found[0].Name
	kind := found[0].Kind
	switch {
	case kind == "v":
		// A view must give the rows that its user sees. It is never checksummed, and the system's functions still come first.
		t.dialect.anyZone = true
		t.opening += "\nSET LOCAL TimeZone TO DEFAULT; SET LOCAL IntervalStyle TO DEFAULT; SET LOCAL lc_monetary TO DEFAULT; " +
			"SELECT set_config('search_path', " +
			t.dialect.Literal(strings.TrimSuffix("pg_catalog, "+found[0].SearchPath, ", ")) + ", TRUE)"
	case (kind == "r" || kind == "p") && found[0].MayRead:
		// Before the snapshot, as one taken just before a TRUNCATE would see no rows.
		t.opening += "\nLOCK TABLE ONLY " + t.dialect.Reference(t.name) + " IN ACCESS SHARE MODE"
	}
	return nil
}

// suggest also finds the table of that name in a schema that is not on the path.
func suggest(name string, listed []string) string {
	bare := make([]string, len(listed))
	for i, other := range listed {
		_, bare[i], _ = strings.Cut(other, ".")
	}
	if near, ok := words.Nearest(name, bare); ok {
		name = listed[slices.Index(bare, near)]
	}
	return words.Suggest(name, listed)
}

var (
	namePart  = regexp.MustCompile(`^(?:"((?:[^"]|"")+)"|([^".]+))(?:\.|$)`)
	plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

// readName splits a name as SQL does, or returns nil.
func readName(text string) (parts []string) {
	for text != "" {
		match := namePart.FindStringSubmatch(text)
		if match == nil || text == match[0] && strings.HasSuffix(text, ".") {
			return nil
		}
		parts = append(parts, strings.ReplaceAll(match[1], `""`, `"`)+words.LowerASCII(match[2]))
		text = text[len(match[0]):]
	}
	return parts
}

// spell writes a name so that readName gives it back.
func spell(name sqlgen.Name) string {
	if plainName.MatchString(name.Schema) && plainName.MatchString(name.Table) {
		return name.String()
	}
	return dialect{}.Reference(name)
}

func (t *table) Sibling(ctx context.Context, text string) (sqlgen.Name, error) {
	parts := readName(text)
	if len(parts) == 1 {
		parts = []string{t.name.Schema, parts[0]}
	}
	if len(parts) != 2 {
		return sqlgen.Name{}, fault.Inputf("%q is not TABLE or SCHEMA.TABLE", text)
	}
	name := sqlgen.Name{Schema: parts[0], Table: parts[1]}
	if len(name.Table) > longestName {
		return name, fault.Refusedf("%q is longer than PostgreSQL's %d bytes, "+
			"and would be cut to a name that may be another table's; choose a shorter one", name.Table, longestName)
	}
	rows, err := t.Query(ctx, "SELECT 1 FROM pg_namespace WHERE nspname !~ '^pg_' "+
		"AND CAST(nspname AS text) = "+dialect{}.Literal(name.Schema))
	if err == nil && len(rows) == 0 {
		err = fault.Inputf("there is no schema %q", name.Schema)
	}
	return name, err
}
