package iceberg

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// logPrefix starts the table properties that hold the log of repairs. They are committed with a snapshot, and outlive it.
const logPrefix = "unreplay.log."

// LogRow is a row of the log.
type LogRow struct {
	Version    int           `json:"format_version"`
	PlanID     string        `json:"plan_id"`
	Step       int           `json:"step"`
	Action     dedupe.Action `json:"action"`
	At         time.Time     `json:"done_at"`
	Actor      string        `json:"actor"`
	Quarantine string        `json:"quarantine"`
	RowsBefore int64         `json:"rows_before"`
	RowsAfter  int64         `json:"rows_after"`
}

// LogEntry is a row as a property holds it.
type LogEntry struct {
	LogRow
	// TableUUID keeps a table that has inherited another's properties from inheriting its repairs.
	TableUUID string `json:"table_uuid"`
	SchemaID  int    `json:"schema_id"`
	// Draft tells the run that wrote it, and SnapshotID is the snapshot that it made, if any.
	Draft      string `json:"draft"`
	SnapshotID int64  `json:"snapshot_id,omitempty"`
	Lineage
}

// Key is the name of the row's property.
func (r LogRow) Key() string { return fmt.Sprintf("%s%s.%d", logPrefix, r.PlanID, r.Step) }

// Log returns the table's repairs, in the order of their steps.
func (m *Metadata) Log() (log []LogEntry, err error) {
	for _, key := range slices.Sorted(maps.Keys(m.Properties)) {
		if !strings.HasPrefix(key, logPrefix) {
			continue
		}
		entry, err := parseLogEntry(key, []byte(m.Properties[key]))
		if err != nil {
			return nil, err
		}
		if entry.TableUUID == m.UUID {
			log = append(log, entry)
		}
	}
	slices.SortStableFunc(log, func(a, b LogEntry) int { return a.Step - b.Step })
	return log, nil
}

// parseLogEntry blames a newer format before damage, as the advice on damage would have a newer release's record unset.
func parseLogEntry(key string, value []byte) (entry LogEntry, err error) {
	err = json.Unmarshal(value, &entry)
	if err == nil {
		return entry, nil
	}
	var head struct {
		Version int `json:"format_version"`
	}
	if json.Unmarshal(value, &head) == nil && head.Version > sqlgen.LogVersion {
		return entry, fault.Refusedf("a newer unreplay wrote the table's property %s (log format %d); use that one", key, head.Version)
	}
	return entry, fault.Refusedf("the table's property %s, which records a repair, is damaged (%w); put it back, or unset it", key, err)
}

// Quarantine is what a name means among a table's tags and branches.
type Quarantine struct {
	// Owner is the id of its plan, or else says that it is no quarantine.
	Owner string
	// Snapshot is nil if it holds no rows. It then has no tag, and only the log knows of it.
	Snapshot *Snapshot
	// Schema is the table's at the time.
	Schema *format.Schema
}

// Quarantine returns false if the name is free.
func (m *Metadata) Quarantine(name string) (Quarantine, bool, error) {
	if ref, found := m.Refs[name]; found || name == mainBranch {
		if snapshot := m.Snapshot(ref.SnapshotID); snapshot != nil && snapshot.Summary[quarantineKey] != "" {
			return Quarantine{snapshot.Summary[planKey], snapshot, m.schemaOrCurrent(snapshot.SchemaID)}, true, nil
		}
		return Quarantine{Owner: "another tag or branch"}, true, nil
	}
	log, err := m.Log()
	last := map[string]LogEntry{}
	for _, entry := range log {
		last[entry.PlanID] = entry
	}
	for _, entry := range last {
		removedNothing := entry.Action == dedupe.ActionApply && entry.SnapshotID == 0
		if entry.Quarantine == name && (entry.Action == dedupe.ActionUndo || removedNothing) {
			return Quarantine{Owner: entry.PlanID, Schema: m.schemaOrCurrent(entry.SchemaID)}, true, nil
		}
	}
	return Quarantine{}, false, err
}

func (m *Metadata) schemaOrCurrent(id int) *format.Schema {
	return cmp.Or(m.schemaByID(id), m.Schema())
}
