package bigquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

type table struct {
	connection
	name     TableName
	origin   audit.Origin
	resource *bq.Table
	table    sqlgen.Table
	// filtered is set if the table has row access policies, and filteredErr if that could not be learnt.
	filtered    bool
	filteredErr error
}

// OpenTable implements engine.Opener.
func (e *Engine) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.OpenTableToWrite(ctx, origin)
}

// OpenTableToWrite implements engine.Opener. Opening reads metadata only, which is free.
func (e *Engine) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	name, err := ParseName(origin.Source)
	if err != nil {
		return nil, err
	}
	t := &table{name: name, origin: audit.Origin{Source: Scheme + name.String(), BillingProject: origin.BillingProject}}
	if t.connection, err = e.connect(ctx, cmp.Or(origin.BillingProject, name.Project)); err != nil {
		return nil, err
	}
	if t.resource, err = t.get(ctx, name); hasStatus(err, http.StatusNotFound) {
		return nil, t.notFound(ctx)
	} else if err != nil {
		return nil, explain(err)
	}
	if t.table = describe(name, t.resource); len(t.table.Columns) == 0 {
		return nil, fault.Inputf("%s has no columns", name)
	}
	if t.resource.Type == "TABLE" {
		policies, err := call(ctx, func(ctx context.Context) (*bq.ListRowAccessPoliciesResponse, error) {
			return t.metadata.RowAccessPolicies.List(name.Project, name.Dataset, name.Table).Context(ctx).Do()
		})
		t.filtered, t.filteredErr = err == nil && len(policies.RowAccessPolicies) > 0, explain(err)
	}
	return t, ctx.Err()
}

// OpenFiles implements engine.Opener, which it cannot do for files.
func (e *Engine) OpenFiles(context.Context, audit.Origin, audit.Rule, bool) (engine.Files, error) {
	return nil, fault.As(fault.Input, errors.New("a BigQuery table is repaired in place, and has no cleaned file"))
}

func (t *table) get(ctx context.Context, name TableName) (*bq.Table, error) {
	return call(ctx, func(ctx context.Context) (*bq.Table, error) {
		return t.metadata.Tables.Get(name.Project, name.Dataset, name.Table).Context(ctx).Do()
	})
}

func (t *table) notFound(ctx context.Context) error {
	list, err := call(ctx, func(ctx context.Context) (*bq.TableList, error) {
		return t.metadata.Tables.List(t.name.Project, t.name.Dataset).MaxResults(1000).Context(ctx).Do()
	})
	if err != nil {
		return fault.Inputf("there is no table %s; check the project, the dataset and the letter case", t.name)
	}
	var names []string
	for _, entry := range list.Tables {
		names = append(names, entry.TableReference.TableId)
	}
	return fault.Inputf("%s.%s has no table %q. %s", t.name.Project, t.name.Dataset, t.name.Table, words.Suggest(t.name.Table, names))
}

func (t *table) Table() sqlgen.Table  { return t.table }
func (t *table) Name() sqlgen.Name    { return sqlgen.Name{Schema: t.name.Dataset, Table: t.name.Table} }
func (t *table) Pinned() audit.Origin { return t.origin }
func (t *table) Close() error         { return t.jobs.Close() }

var plainName = regexp.MustCompile(`^[\pL\pN_ -]+$`)

// Sibling allows only the table's own dataset, as another could be readable by more people.
func (t *table) Sibling(_ context.Context, text string) (sqlgen.Name, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(text, t.name.Project+"."+t.name.Dataset+"."), t.name.Dataset+".")
	if !plainName.MatchString(name) {
		return sqlgen.Name{}, fault.Inputf("%q must be a plain table name; it goes in the dataset %s, so that it is no more readable than the table", text, t.name.Dataset)
	}
	return sqlgen.Name{Schema: t.name.Dataset, Table: name}, nil
}

func (t *table) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	full := TableName{t.name.Project, name.Schema, name.Table}
	resource, err := t.get(ctx, full)
	switch {
	case hasStatus(err, http.StatusNotFound):
		return sqlgen.Table{}, false, nil
	case err != nil:
		return sqlgen.Table{}, false, explain(err)
	}
	return describe(full, resource), true, nil
}

// guarded returns a column whose values may be masked, or "".
func (t *table) guarded() string {
	return findField(fieldsOf(t.resource), func(f *bq.TableFieldSchema) bool {
		return (f.PolicyTags != nil && len(f.PolicyTags.Names) > 0) || len(f.DataPolicies) > 0 ||
			(f.DataPolicyList != nil && len(f.DataPolicyList.DataPolicies) > 0) || f.DataGovernanceTagsInfo != nil
	})
}

func (t *table) Notes() []string {
	var notes []string
	if t.filtered {
		notes = append(notes, "The table has row access policies, so only the rows that you may see were checked.")
	} else if t.filteredErr != nil {
		notes = append(notes, "The table's row access policies could not be listed. If it has any, only the rows that you may see were checked.")
	}
	if column := t.guarded(); column != "" {
		notes = append(notes, fmt.Sprintf("Column %s has a policy tag or a data policy. If its values are masked for you, different rows may look like copies.", column))
	}
	return notes
}

const changeDataCapture = "it takes change data capture, which keeps one row a key by itself and allows no DELETE; mend the rows at their source"

func (t *table) CheckRepair(context.Context) error {
	r := t.resource
	generated := findField(fieldsOf(r), func(f *bq.TableFieldSchema) bool { return f.GeneratedColumn != nil })
	var reason string
	switch {
	case strings.HasSuffix(r.Type, "VIEW"):
		reason = "it is a view, which has no rows of its own; repair the table behind it"
	case r.Type == "EXTERNAL" || r.BiglakeConfiguration != nil:
		reason = "it is an external table, whose rows lie in files; clean those, or load them into a table"
	case r.Type != "TABLE":
		reason = fmt.Sprintf("it is a %s, which cannot be changed; repair the table that it was made from", strings.ToLower(r.Type))
	case t.filteredErr != nil:
		return fmt.Errorf("cannot tell whether %s has row access policies: %w", t.name, t.filteredErr)
	case t.filtered:
		reason = "it has row access policies, which may hide rows from the proofs and would not guard the quarantine; have its owner drop them for the repair"
	case t.guarded() != "":
		reason = fmt.Sprintf("its column %s has a policy tag or a data policy, so masked values could be written back and the quarantine would be unguarded; have its owner lift that for the repair", t.guarded())
	case r.TableConstraints != nil && r.TableConstraints.PrimaryKey != nil && (r.MaxStaleness != "" || r.StreamingBuffer != nil):
		reason = changeDataCapture
	case generated != "":
		reason = fmt.Sprintf("BigQuery generates its column %s, so a row cannot be written back as it was; drop that column for the repair", generated)
	default:
		return nil
	}
	return fault.Refusedf("cannot repair %s: %s", t.name, reason)
}

func (t *table) Warnings() []string {
	warnings := []string{"Anything that reads the table's change history is affected: CHANGES cannot be used across the repair's transaction, and APPENDS shows rows that are written back as new."}
	if t.resource.StreamingBuffer != nil {
		warnings = append(warnings, "The table is being streamed into. If any row to remove is still in the streaming buffer, apply refuses and changes nothing.")
	}
	return warnings
}
