package planfile

import (
	"encoding/json"
	"errors"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

// record is what validate, undo and purge need of a plan, for the database to keep. Its members have the plan's names, so that
// it is read as one. It has no source, audit or SQL, and so no address and no row's values.
type record struct {
	PlanVersion int              `json:"plan_version"`
	ID          string           `json:"id"`
	Table       string           `json:"table"`
	TableID     string           `json:"table_id,omitempty"`
	Quarantine  string           `json:"quarantine_table"`
	Rule        audit.Rule       `json:"rule"`
	Conflicts   dedupe.Conflicts `json:"conflicts"`
	Range       audit.Range      `json:"range"`
	Removal     dedupe.Removal   `json:"removal"`
	Columns     []dedupe.Column  `json:"columns"`
	Seal        string           `json:"seal"`
}

// EncodeRecord returns the sealed record of a plan for a table, on one line.
func EncodeRecord(p *dedupe.Plan, table string) (string, error) {
	r := record{
		PlanVersion: p.PlanVersion, ID: p.ID, Table: table, TableID: p.TableID, Quarantine: p.Quarantine,
		Rule: p.Rule, Conflicts: p.Conflicts, Range: p.Range, Removal: p.Removal, Columns: p.Columns,
	}
	r.Removal.Days = []dedupe.DayRemoval{} // They are only for a reviewer, and may be thousands.
	data, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	r.Seal = seal(data)
	data, err = json.Marshal(r)
	return string(data), err
}

// DecodeRecord reads the record of the plan with an id, for a table. The plan that it returns has no origin.
func DecodeRecord(text, id, table string) (*dedupe.Plan, error) {
	plan, err := Decode([]byte(text))
	switch {
	case err != nil:
		return nil, err
	case plan.ID != id:
		return nil, errors.New("it is that of another plan")
	case plan.Table != table || plan.OnFiles():
		return nil, errors.New("it is that of another table")
	}
	return &dedupe.Plan{
		PlanVersion: plan.PlanVersion, ID: plan.ID, TableID: plan.TableID, Quarantine: plan.Quarantine,
		Rule: plan.Rule, Conflicts: plan.Conflicts, Range: plan.Range, Removal: plan.Removal, Columns: plan.Columns,
	}, nil
}
