package bigquery

import (
	"context"
	"fmt"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// guarded returns a column whose values may be masked, or "".
func (t *table) guarded() string {
	return findField(fieldsOf(t.resource), func(f *bq.TableFieldSchema) bool {
		return (f.PolicyTags != nil && len(f.PolicyTags.Names) > 0) || len(f.DataPolicies) > 0 ||
			(f.DataPolicyList != nil && len(f.DataPolicyList.DataPolicies) > 0) || f.DataGovernanceTagsInfo != nil
	})
}

func (t *table) Notes() []string {
	var notes []string
	if t.policies.apply {
		notes = append(notes, "Row access policies apply, so only the rows that you may see were checked. "+
			"BigQuery then hides the bytes, so the bill is not known, and --max-bytes-billed limits each job and not their sum.")
	} else if t.policies.areUnknown {
		notes = append(notes, "The table's row access policies could not be listed. "+
			"If it has any, only the rows that you may see were checked.")
	}
	if t.IsView() {
		notes = append(notes, "This is a view. If a table behind it has row access policies or masked columns, "+
			"only what you may see was checked.")
	}
	if column := t.guarded(); column != "" {
		notes = append(notes, fmt.Sprintf("Column %s has a policy tag or a data policy. "+
			"If its values are masked for you, different rows may look like copies.", column))
	}
	return notes
}

// guard is a condition that the table has gained no column.
// One that is gone, or a record with a new field, fails the script anyway.
func (t *table) guard() string {
	names := sqlgen.SpellList(fieldsOf(t.resource), func(field *bq.TableFieldSchema) string { return literal(field.Name) })
	return fmt.Sprintf(`NOT EXISTS (
  SELECT 1 FROM %s.%s.INFORMATION_SCHEMA.COLUMNS
  WHERE table_name = %s AND is_system_defined = 'NO' AND column_name NOT IN (%s))`,
		quote(t.name.Project), quote(t.name.Dataset), literal(t.name.Table), names)
}

const changeDataCapture = "it takes change data capture, " +
	"which keeps one row a key by itself and allows no DELETE; mend the rows at their source"

const keepAccessRules = "leave those in place, and show the audit to the table's owner, " +
	"who can remove the copies in place as someone who may already read every row and value"

func (t *table) CheckRepair(context.Context) error {
	r := t.resource
	generated := findField(fieldsOf(r), func(f *bq.TableFieldSchema) bool { return f.GeneratedColumn != nil })
	var reason string
	switch {
	case strings.HasSuffix(t.name.Table, "*"):
		reason = "it is a wildcard, which BigQuery can read but not change; plan each of its tables by name"
	case t.IsView():
		reason = "it is a view, which has no rows of its own; repair the table behind it"
	case r.Type == "EXTERNAL" || r.BiglakeConfiguration != nil:
		reason = "it is an external table, whose rows lie in files; clean those, or load them into a table"
	case r.Type != "TABLE":
		reason = fmt.Sprintf("it is a %s, which cannot be changed; repair the table that it was made from", strings.ToLower(r.Type))
	case t.policies.apply:
		reason = "it has row access policies, which may hide rows from the proofs and would not guard the quarantine; " + keepAccessRules
	case t.policies.listErr != nil:
		return fmt.Errorf("cannot tell whether %s has row access policies: %w", t.name, t.policies.listErr)
	case t.guarded() != "":
		reason = fmt.Sprintf("its column %s has a policy tag or a data policy, so masked values could be written back "+
			"and the quarantine would be unguarded; %s", t.guarded(), keepAccessRules)
	case t.hasPrimaryKey() && r.MaxStaleness != "":
		reason = changeDataCapture
	case generated != "":
		reason = fmt.Sprintf("BigQuery generates its column %s, so a row cannot be written back as it was; "+
			"drop that column for the repair", generated)
	default:
		return nil
	}
	return fault.Refusedf("cannot repair %s: %s", t.name, reason)
}

func (t *table) Warnings(ctx context.Context) []string {
	warnings := []string{"Anything that reads the table's change history is affected: " +
		"CHANGES cannot be used across the repair's transaction, and APPENDS shows rows that are written back as new.",
		"While the repair runs, other updates, deletes and merges of the table wait in a queue, and another transaction on it is cancelled. " +
			"Materialized views of the table must compute the changed partitions again, which is billed."}
	if t.resource.NumLongTermBytes > 0 {
		warnings = append(warnings, "Some of the table is in long-term storage. "+
			"Each partition that the repair changes goes back to the full storage price for 90 days.")
	}
	if keyOf(t.resource) != "" {
		warnings = append(warnings, "The quarantine is given the table's encryption key. The rows also pass through "+
			"a temporary table, which has the billed project's default key and lasts at most a day.")
	}
	if t.resource.StreamingBuffer != nil {
		warnings = append(warnings, "The table is being streamed into. "+
			"If any row to remove is still in the streaming buffer, apply refuses and changes nothing.")
	}
	if t.resource.StreamingBuffer != nil && t.hasPrimaryKey() {
		warnings = append(warnings, "It also has a primary key. If it takes change data capture, BigQuery refuses the repair.")
	}
	dataset, err := call(ctx, func(ctx context.Context) (*bq.Dataset, error) {
		return t.metadata.Datasets.Get(t.name.Project, t.name.Dataset).Context(ctx).Do()
	})
	if err != nil {
		return append(warnings, "The dataset's settings could not be read. If it makes new tables expire, "+
			"undo is possible only until the quarantine or the log does.")
	}
	if life := time.Duration(dataset.DefaultTableExpirationMs) * time.Millisecond; life > 0 {
		warnings = append(warnings, fmt.Sprintf("The dataset makes new tables expire after %s: the quarantine, unless --quarantine-expiry "+
			"is given, and %s counting from the first repair there. Undo needs both, so extend their expiration to keep it.",
			words.Duration(life), sqlgen.LogTable))
	}
	return warnings
}

func (t *table) hasPrimaryKey() bool {
	return t.resource.TableConstraints != nil && t.resource.TableConstraints.PrimaryKey != nil
}
