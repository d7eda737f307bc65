package prevent

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/discover/dbt"
	"github.com/unreplay/unreplay/internal/fault"
)

// relationMark stands for dbt's name for the table, until the rest has been hidden from Jinja. No quoted name can hold a NUL.
const relationMark = "\x00dbt_relation\x00"

var (
	dbtName = regexp.MustCompile(`^([\pL\pN_ -]+\.)?[\pL\pN_ -]+$`)
	// jinjaOpening matches what Jinja would obey, in a comment or a literal too.
	jinjaOpening = regexp.MustCompile(`\{+[{%#]`)
	notInFile    = regexp.MustCompile(`\W+`)
)

// NameIn is the table's name in a dbt project, or empty. A model that is stored under another name may be
// an old version, which ref would not give.
func (t Table) NameIn(manifest *dbt.Manifest) string {
	name := t.DB.Name()
	node := manifest.Locate("", name.Schema, name.Table)
	if node == nil || !dbtName.MatchString(node.Name) || (node.Kind != "source" && !strings.EqualFold(node.Name, name.Table)) {
		return ""
	}
	return node.Name
}

// dbtTest is a singular test. The generic test "unique" would also fail on conflicts and empty keys, and goes by the collation.
func (t Table) dbtTest(_ context.Context, request Request) (d draft, err error) {
	if request.Name != "" && !dbtName.MatchString(request.Name) {
		return d, fault.Inputf("with --as dbt, --name is a model or SOURCE.TABLE, as dbt knows it, and %q is neither", request.Name)
	}
	file := "tests/no_copies_in_" + notInFile.ReplaceAllString(t.DB.Name().Table, "_") + ".sql"
	d.notes = []string{
		"A dbt test that finds the copies in " + t.Source.Label + ". Save it in your project as " + file + ".",
		t.definition() + " Conflicts and rows with no key pass.",
	}
	if request.Name == "" {
		d.sql = t.Source.Copies(t.Source.From)
		d.notes = append(d.notes, "It names the table directly. For dbt build to skip what reads the table when it fails, "+
			"print it again with --dbt target/manifest.json, or --name MODEL or SOURCE.TABLE.")
	} else {
		d.sql = t.Source.Copies(relationMark)
	}
	if t.isUnsure() {
		d.notes = append(d.notes, "It only warns, as equal rows here may be separate events.")
	}
	if t.isBilled() {
		d.notes = append(d.notes, "Each run is billed for the whole table.")
	}
	return d, nil
}

// inJinja makes a template that renders as the SQL.
func (t Table) inJinja(sql string, request Request) string {
	sql = jinjaOpening.ReplaceAllStringFunc(sql, func(opening string) string { return "{{ '" + opening + "' }}" })
	relation := fmt.Sprintf("{{ ref('%s') }}", request.Name)
	if source, table, isSource := strings.Cut(request.Name, "."); isSource {
		relation = fmt.Sprintf("{{ source('%s', '%s') }}", source, table)
	}
	sql = strings.ReplaceAll(sql, relationMark, relation)
	if t.isUnsure() {
		return "{{ config(severity='warn') }}\n" + sql
	}
	return sql
}
