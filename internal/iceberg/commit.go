package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/dedupe"
)

var (
	// ErrMoved means that another commit came first, so that this one can never be made.
	ErrMoved = errors.New("another commit came first")
	// ErrUnconfirmed means that the commit may have been made, or may yet be.
	ErrUnconfirmed = errors.New("the catalog has not said whether it took the commit")
)

// pausesAfterLostReply are the waits before each look at a table whose commit got no clear answer.
var pausesAfterLostReply = []time.Duration{0, 200 * time.Millisecond, time.Second}

type object = map[string]any

// Commit makes the draft's snapshots, the quarantine's tag and the new rows of the log part of the table, all or none.
// The first row says what is done. It is sent again only once it is known to have failed, and cannot be cancelled while it is sent.
// Unless it is ErrUnconfirmed, a failure discards the draft.
func (d *Draft) Commit(cancellable context.Context, rows []LogRow) error {
	ctx := context.WithoutCancel(cancellable)
	err := d.send(ctx, rows)
	for sent := 1; errors.Is(err, ErrMoved) && sent < mostCommits; sent++ {
		if err = d.followAppends(cancellable, rows[0].Quarantine); err != nil {
			break
		}
		err = d.send(ctx, rows)
	}
	if old := d.droppedQuarantine(rows[0]); err == nil && old != nil {
		d.erase(ctx, old)
	}
	if err != nil && !errors.Is(err, ErrUnconfirmed) {
		d.Discard(ctx)
	}
	return err
}

func (d *Draft) send(ctx context.Context, rows []LogRow) error {
	request, err := d.request(rows)
	if err != nil {
		return err
	}
	if err := d.base.catalog.post(ctx, d.base.catalog.tableURL(d.base.Name), request); err != nil {
		return d.settle(ctx, rows[0], err)
	}
	return nil
}

func (d *Draft) request(rows []LogRow) (object, error) {
	base, tag := d.base, rows[0].Quarantine
	requirements := []object{
		{"type": "assert-table-uuid", "uuid": base.UUID},
		{"type": "assert-ref-snapshot-id", "ref": tag, "snapshot-id": base.refID(tag)},
	}
	if rows[0].Action != dedupe.ActionPurge {
		requirements = append(requirements,
			object{"type": "assert-ref-snapshot-id", "ref": mainBranch, "snapshot-id": base.SnapshotID},
			object{"type": "assert-current-schema-id", "current-schema-id": base.SchemaID},
			object{"type": "assert-default-spec-id", "default-spec-id": base.SpecID})
	}
	for _, snapshot := range []*Snapshot{d.quarantine, d.main} {
		if snapshot != nil {
			snapshot.Summary[planKey] = rows[0].PlanID
		}
	}
	var updates []object
	if d.quarantine != nil {
		// With no age of its own, a tag would expire by the table's history.expire.max-ref-age-ms.
		updates = append(updates, object{"action": "add-snapshot", "snapshot": d.quarantine}, object{"action": "set-snapshot-ref",
			"ref-name": tag, "type": "tag", "snapshot-id": d.quarantine.ID, "max-ref-age-ms": int64(math.MaxInt64)})
	}
	if old := d.droppedQuarantine(rows[0]); old != nil {
		updates = append(updates, object{"action": "remove-snapshot-ref", "ref-name": tag})
		if !base.isShared(old) {
			updates = append(updates, object{"action": "remove-snapshots", "snapshot-ids": []int64{old.ID}})
		}
	}
	entry := LogEntry{TableUUID: base.UUID, SchemaID: base.SchemaID, Draft: d.id}
	if d.main != nil {
		entry.SnapshotID, entry.Lineage = d.main.ID, d.lineage()
		// The branch's own retention would be lost if it were left out.
		branch := object{"action": "set-snapshot-ref", "ref-name": mainBranch, "type": "branch", "snapshot-id": d.main.ID}
		base.Refs[mainBranch].addRetention(branch)
		updates = append(updates, object{"action": "add-snapshot", "snapshot": d.main}, branch)
	}
	properties := map[string]string{}
	for _, entry.LogRow = range rows {
		text, err := json.Marshal(entry)
		if err != nil {
			return nil, err
		}
		properties[entry.Key()] = string(text)
	}
	updates = append(updates, object{"action": "set-properties", "updates": properties})
	return object{"identifier": base.Name, "requirements": requirements, "updates": updates}, nil
}

func (r Ref) addRetention(update object) {
	for key, value := range map[string]int64{
		"min-snapshots-to-keep": r.MinSnapshots, "max-snapshot-age-ms": r.MaxSnapshotAge, "max-ref-age-ms": r.MaxAge,
	} {
		if value > 0 {
			update[key] = value
		}
	}
}

// refID is nil if there is no such tag or branch.
func (m *Metadata) refID(name string) *int64 {
	if ref, found := m.Refs[name]; found {
		return &ref.SnapshotID
	}
	return nil
}

// droppedQuarantine is the plan's own quarantine, if the action is one that ends it.
func (d *Draft) droppedQuarantine(row LogRow) *Snapshot {
	quarantine, _, _ := d.base.Quarantine(row.Quarantine) // The log has been read before.
	if row.Action == dedupe.ActionApply || quarantine.Owner != row.PlanID {
		return nil
	}
	return quarantine.Snapshot
}

// isShared reports that someone has built on a quarantine's snapshot, or given it a second name.
func (m *Metadata) isShared(snapshot *Snapshot) bool {
	names := 0
	for _, ref := range m.Refs {
		if ref.SnapshotID == snapshot.ID {
			names++
		}
	}
	isChild := func(other *Snapshot) bool { return other.ParentID != nil && *other.ParentID == snapshot.ID }
	return names > 1 || slices.ContainsFunc(m.Snapshots, isChild)
}

// settle asks the table what became of a commit that was not accepted. Even a conflict may be with itself, if a proxy sent it twice.
func (d *Draft) settle(ctx context.Context, row LogRow, failure error) error {
	status := statusOf(failure)
	isRejected := errors.Is(failure, errLogin) || (status >= 300 && status < 500 && status != http.StatusRequestTimeout)
	for _, pause := range pausesAfterLostReply {
		time.Sleep(pause)
		now, err := d.base.reload(ctx)
		if err != nil {
			break
		}
		switch {
		case d.isIn(now.Metadata, row):
			return nil
		case status == http.StatusConflict || d.isOvertakenBy(now.Metadata, isRejected):
			return ErrMoved
		case isRejected:
			return fmt.Errorf("the commit was not made: %w", failure)
		}
	}
	if isRejected && status != http.StatusConflict {
		return fmt.Errorf("the commit was not made: %w", failure)
	}
	return fmt.Errorf("%w (%w)", ErrUnconfirmed, failure)
}

func (d *Draft) isIn(now *Metadata, row LogRow) bool {
	return strings.Contains(now.Properties[row.Key()], d.id) || (d.main != nil && now.Snapshot(d.main.ID) != nil)
}

// isOvertakenBy reports that the table has moved on, so that the commit's conditions cannot hold.
// A commit to another branch takes its sequence number, which only a rejection shows to have mattered.
func (d *Draft) isOvertakenBy(now *Metadata, isRejected bool) bool {
	if d.main == nil {
		return false
	}
	hasMoved := now.Current() == nil || now.Current().ID != d.base.Snapshot.ID
	return hasMoved || (isRejected && now.LastSequence != d.base.LastSequence)
}

// erase removes the files of a quarantine that the table has dropped. What it cannot remove is an orphan, which harms no reader.
func (d *Draft) erase(ctx context.Context, quarantine *Snapshot) {
	isPicked := slices.ContainsFunc(d.base.Snapshots, func(other *Snapshot) bool { return other.isPickedFrom(quarantine.ID) })
	if isPicked || d.base.isShared(quarantine) || d.base.Properties["gc.enabled"] == "false" {
		return
	}
	held, err := d.base.Contents(ctx, quarantine)
	if err != nil {
		return
	}
	isLive := map[string]bool{}
	for _, file := range d.base.Data {
		isLive[fileAt(file.FilePath())] = true
	}
	locations := []string{quarantine.ManifestList}
	for _, manifest := range held.manifests {
		locations = append(locations, manifest.FilePath())
	}
	for _, file := range held.Data {
		// Someone has added this very file to the table, or another to the quarantine.
		if isLive[fileAt(file.FilePath())] || !strings.HasPrefix(path.Base(file.FilePath()), ownPrefix) {
			return
		}
		locations = append(locations, file.FilePath())
	}
	d.base.Storage.removeAll(ctx, locations)
}
