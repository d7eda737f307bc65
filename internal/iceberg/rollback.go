package iceberg

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/dedupe"
)

// Lineage is what the log keeps of a snapshot, to tell that it was rolled back even after it has expired.
type Lineage struct {
	ParentID int64 `json:"parent_id,omitempty"`
	Sequence int64 `json:"sequence_number,omitempty"`
	// Dropped is the digest of an entry that it took out, and DroppedOf is how many such entries there had been.
	Dropped   string `json:"dropped,omitempty"`
	DroppedOf int    `json:"dropped_of,omitempty"`
}

func (d *Draft) lineage() Lineage {
	lineage := Lineage{ParentID: d.base.Snapshot.ID, Sequence: d.main.Sequence}
	if len(d.gone) > 0 {
		lineage.Dropped = d.gone[0].digest()
		lineage.DroppedOf = d.base.countEntries(lineage.Dropped)
	}
	return lineage
}

// digest stands for one registration of a file. The path itself may hold a partition's values.
func (f *File) digest() string {
	sum := sha256.Sum256(fmt.Append(nil, f.SnapshotID, f.FilePath()))
	return fmt.Sprintf("%x", sum[:16])
}

func (c *Contents) countEntries(digest string) (count int) {
	for _, file := range c.Data {
		if file.digest() == digest {
			count++
		}
	}
	return count
}

// IsRolledBack reports that the table is known to have been taken back to before a plan's last apply or undo.
func (c *Contents) IsRolledBack(planID string) bool {
	log, _ := c.Log() // It has been read before.
	for _, entry := range slices.Backward(log) {
		if entry.PlanID == planID && entry.Action != dedupe.ActionPurge {
			isBack := entry.Dropped != "" && c.countEntries(entry.Dropped) >= entry.DroppedOf
			return isBack || (entry.SnapshotID != 0 && c.isAbandoned(entry))
		}
	}
	return false
}

// isAbandoned reports that the table's history passes an entry's snapshot by.
// A history that only ends says nothing, as some writers unset the parent of a snapshot when that expires.
func (m *Metadata) isAbandoned(entry LogEntry) bool {
	isEarlier := map[int64]bool{entry.ParentID: true}
	for _, snapshot := range m.ancestry(m.Snapshot(entry.ParentID)) {
		if snapshot.ParentID != nil {
			isEarlier[*snapshot.ParentID] = true
		}
	}
	for _, at := range m.ancestry(m.Current()) {
		switch {
		case at.ID == entry.SnapshotID || at.isPickedFrom(entry.SnapshotID):
			return false
		case at.Sequence < entry.Sequence || isEarlier[at.ID] || (at.ParentID != nil && isEarlier[*at.ParentID]):
			return true
		}
	}
	return false
}

// ancestry lists a snapshot and those before it, as far as they are kept.
func (m *Metadata) ancestry(at *Snapshot) (line []*Snapshot) {
	for at != nil && len(line) < len(m.Snapshots) {
		line = append(line, at)
		if at.ParentID == nil {
			break
		}
		at = m.Snapshot(*at.ParentID)
	}
	return line
}

// isPickedFrom reports that a cherry-pick made the snapshot from another, whose data files it therefore shares.
func (s *Snapshot) isPickedFrom(id int64) bool {
	return s.Summary["source-snapshot-id"] == strconv.FormatInt(id, 10)
}
