package run

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/repair"
)

// Saved is what some saved audits and plans hold.
type Saved struct {
	Result audit.Result
	// AuditedAt has a time for each table of Result.
	AuditedAt []time.Time
	Plans     []*dedupe.Plan
	// PlanFile is the plan's path, if there is just one.
	PlanFile string
	// Ledger is set, and nothing above is, if the file is a ledger.
	Ledger *ledger.Ledger
	// Inputs are the files that a report must not overwrite.
	Inputs []string
}

// ReadSaved reads audits and plans. A plan whose table has no saved audit brings the audit behind it.
func ReadSaved(paths []string) (*Saved, error) {
	s := &Saved{Result: audit.Result{SchemaVersion: audit.SchemaVersion}, Inputs: slices.Clone(paths)}
	for _, path := range paths {
		if err := s.read(path); err != nil {
			return nil, err
		}
	}
	if s.Ledger != nil && len(paths) > 1 {
		return nil, fault.Inputf("a ledger has a report of its own; give it alone")
	}
	for _, plan := range s.Plans {
		if !slices.ContainsFunc(s.Result.Tables, func(t audit.Table) bool { return t.Origin == plan.Audit.Origin }) {
			s.add(plan.Audit, plan.CreatedAt)
		}
	}
	if len(s.Plans) > 1 {
		s.PlanFile = ""
	}
	return s, nil
}

func (s *Saved) read(path string) error {
	data, err := textfile.ReadSmall(path, repair.MaxSavedSize)
	if err != nil {
		return err
	}
	// The versions are read apart, as a newer format may have changed the type of any other field.
	var versions struct {
		Audit  int `json:"schema_version"`
		Plan   int `json:"plan_version"`
		Ledger int `json:"ledger_version"`
	}
	err = json.Unmarshal(data, &versions)
	switch {
	case versions.Plan > 0:
		return s.readPlan(path)
	case versions.Ledger > 0:
		s.Ledger, err = ledger.Parse(path, data)
		return err
	case versions.Audit > audit.SchemaVersion:
		return fault.Inputf("%s has schema_version %d, which needs a newer unreplay", path, versions.Audit)
	}
	var saved audit.Result
	switch err := cmp.Or(err, json.Unmarshal(data, &saved)); {
	case err != nil:
		return fault.Inputf("%s is damaged, or is not a saved audit or a plan, nor a ledger (%w)", path, err)
	case saved.SchemaVersion < 1 || len(saved.Tables) == 0:
		return fault.Inputf("%s is not a saved audit or a plan; make one with audit --save or dedupe plan", path)
	}
	for _, table := range saved.Tables {
		s.add(table, saved.GeneratedAt)
		s.Inputs = append(s.Inputs, table.Source)
	}
	return nil
}

func (s *Saved) add(table audit.Table, at time.Time) {
	if len(s.Result.Tables) == 0 {
		s.Result.GeneratedAt = at
	}
	s.Result.Tables = append(s.Result.Tables, table)
	s.AuditedAt = append(s.AuditedAt, at)
}

func (s *Saved) readPlan(path string) error {
	file, err := repair.Load(path)
	if err != nil {
		return fault.As(fault.Input, err)
	}
	s.PlanFile = path
	s.Plans = append(s.Plans, file.Plan)
	s.Inputs = append(s.Inputs, planPaths(file)...)
	return nil
}
