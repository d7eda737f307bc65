package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	format "github.com/apache/iceberg-go"
)

// planKey, in a snapshot's summary, names the plan that made it. quarantineKey marks a snapshot that holds only removed rows.
const planKey, quarantineKey = "unreplay.plan-id", "unreplay.quarantine"

func (d *Draft) newSnapshot(parent *Snapshot) *Snapshot {
	// A catalog rejects a time before its last.
	millis := max(time.Now().UnixMilli(), d.base.LastUpdated+1)
	snapshot := &Snapshot{ID: 1 + rand.Int64N(math.MaxInt64-1), Millis: millis, SchemaID: d.base.SchemaID,
		Summary: map[string]string{"engine-name": "unreplay"}}
	if parent != nil {
		snapshot.ParentID = &parent.ID
	}
	if d.base.FormatVersion > 1 {
		snapshot.Sequence = d.base.LastSequence + 1
		if d.quarantine != nil {
			snapshot.Sequence++
		}
	}
	return snapshot
}

// SetAside writes a snapshot that holds only some new files, and reads it back. It must come before Replace.
func (d *Draft) SetAside(ctx context.Context, files []format.DataFile) (*Contents, error) {
	snapshot := d.newSnapshot(nil)
	snapshot.Summary[quarantineKey] = "true"
	d.quarantine, d.setAside = snapshot, files
	return d.finish(ctx, snapshot, &Contents{Table: d.base.Table}, nil, files)
}

// Replace writes the table's next snapshot, which lacks some entries and has some new files, and reads it back.
func (d *Draft) Replace(ctx context.Context, gone []*File, added []format.DataFile) (*Contents, error) {
	d.main, d.gone, d.added = d.newSnapshot(d.base.Snapshot), gone, added
	return d.finish(ctx, d.main, d.base, gone, added)
}

func (d *Draft) finish(ctx context.Context, snapshot *Snapshot, before *Contents, gone []*File, added []format.DataFile,
) (*Contents, error) {
	manifests, err := d.listAdded(ctx, snapshot, added)
	if err != nil {
		return nil, err
	}
	isGone := map[*File]bool{}
	for _, file := range gone {
		isGone[file] = true
	}
	kept, err := d.listKept(ctx, snapshot, before, isGone)
	if err != nil {
		return nil, err
	}
	manifests = append(manifests, kept...)
	for i, manifest := range manifests {
		manifests[i] = withEmptyBounds(manifest)
	}
	var list bytes.Buffer
	err = format.WriteManifestList(d.base.FormatVersion, &list, snapshot.ID, snapshot.ParentID, &snapshot.Sequence, 0, manifests)
	if err != nil {
		return nil, fmt.Errorf("the manifest list %w (%w)", ErrUnwritable, err)
	}
	name := fmt.Sprintf(listName, snapshot.ID)
	snapshot.ManifestList, err = d.write(ctx, "metadata", name, bytes.NewReader(list.Bytes()), d.base.Snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	after, err := d.base.Contents(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	summarize(snapshot.Summary, after, gone, added)
	return after, cmp.Or(after.checkSummaries(manifests), after.checkEntries(before, isGone, added))
}

// listAdded writes a manifest for each spec of the new files.
func (d *Draft) listAdded(ctx context.Context, snapshot *Snapshot, added []format.DataFile) (manifests []format.ManifestFile, err error) {
	for _, spec := range d.base.Specs {
		own := slices.DeleteFunc(slices.Clone(added), func(file format.DataFile) bool { return int(file.SpecID()) != spec.ID() })
		if len(own) == 0 {
			continue
		}
		manifest, err := d.writeManifest(ctx, snapshot, int32(spec.ID()), func(writer *format.ManifestWriter) error {
			for _, file := range own {
				if err := writer.Add(format.NewManifestEntry(format.EntryStatusADDED, &snapshot.ID, nil, nil, file)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, manifest)
	}
	return manifests, nil
}

// listKept returns the old manifests, and writes again those that lose an entry.
// Expiry may remove a file that is marked as deleted, so an entry whose path stays live under another is only left out.
func (d *Draft) listKept(ctx context.Context, snapshot *Snapshot, before *Contents, isGone map[*File]bool) ([]format.ManifestFile, error) {
	staying, deleted := map[int][]*File{}, map[int][]*File{}
	isChanged, isSettled := map[int]bool{}, map[string]bool{}
	for _, file := range before.Data {
		if !isGone[file] {
			staying[file.manifest] = append(staying[file.manifest], file)
			isSettled[file.FilePath()] = true
		}
	}
	for _, file := range before.Data {
		isChanged[file.manifest] = isChanged[file.manifest] || isGone[file]
		if !isSettled[file.FilePath()] {
			deleted[file.manifest] = append(deleted[file.manifest], file)
			isSettled[file.FilePath()] = true
		}
	}
	var manifests []format.ManifestFile
	for number, manifest := range before.manifests {
		if isChanged[number] && len(staying[number])+len(deleted[number]) == 0 {
			continue
		}
		if isChanged[number] {
			var err error
			manifest, err = d.writeManifest(ctx, snapshot, manifest.PartitionSpecID(), func(writer *format.ManifestWriter) error {
				if err := eachEntry(staying[number], writer.Existing); err != nil {
					return err
				}
				return eachEntry(deleted[number], writer.Delete)
			})
			if err != nil {
				return nil, err
			}
		}
		manifests = append(manifests, manifest)
	}
	return manifests, nil
}

func eachEntry(files []*File, write func(format.ManifestEntry) error) error {
	for _, file := range files {
		if err := write(file.entry); err != nil {
			return err
		}
	}
	return nil
}

// describe spells all of an entry that decides which rows a reader sees.
func (m *Metadata) describe(file format.DataFile, sequence int64) string {
	spec, _ := m.Spec(int(file.SpecID())) // Its manifest was read or written with it.
	return fmt.Sprint([]any{file.FilePath(), sequence, scopeOf(spec, file.Partition()), file.ContentType(), file.Count(),
		file.FileSizeBytes(), file.LowerBoundValues(), file.UpperBoundValues(), file.NullValueCounts(), file.EqualityFieldIDs()})
}

// checkEntries compares what was read back with what was meant. It also gives each old file the footer that was read for it before.
func (c *Contents) checkEntries(before *Contents, isGone map[*File]bool, added []format.DataFile) error {
	due, footers := map[string]int{}, map[string]*Footer{}
	for _, file := range slices.Concat(before.Data, before.Deletes) {
		footers[file.FilePath()] = file.Footer
		if !isGone[file] {
			due[c.describe(file.DataFile, file.Sequence)]++
		}
	}
	for _, file := range added {
		due[c.describe(file, c.Snapshot.Sequence)]++
	}
	for _, file := range slices.Concat(c.Data, c.Deletes) {
		file.Footer = footers[file.FilePath()]
		due[c.describe(file.DataFile, file.Sequence)]--
	}
	for _, count := range due {
		if count != 0 {
			return fmt.Errorf("its manifests %w: they do not read back as they were meant", ErrUnwritable)
		}
	}
	return nil
}

// summarize counts a snapshot as other writers do, as engines plan by those totals and carry them on.
func summarize(summary map[string]string, after *Contents, gone []*File, added []format.DataFile) {
	counts := map[string]int64{"total-data-files": int64(len(after.Data)), "total-delete-files": int64(len(after.Deletes)),
		"total-position-deletes": 0, "total-equality-deletes": 0}
	counts["total-records"], counts["total-files-size"] = after.Size()
	for _, file := range after.Deletes {
		counts["total-files-size"] += file.FileSizeBytes()
		if file.IsEquality() {
			counts["total-equality-deletes"] += file.Count()
		} else {
			counts["total-position-deletes"] += file.Count()
		}
	}
	for _, file := range added {
		counts["added-data-files"]++
		counts["added-records"] += file.Count()
		counts["added-files-size"] += file.FileSizeBytes()
	}
	for _, file := range gone {
		counts["deleted-data-files"]++
		counts["deleted-records"] += file.Count()
		counts["removed-files-size"] += file.FileSizeBytes()
	}
	for key, count := range counts {
		summary[key] = strconv.FormatInt(count, 10)
	}
	switch {
	case len(gone) == 0:
		summary["operation"] = "append"
	case len(added) == 0:
		summary["operation"] = "delete"
	default:
		summary["operation"] = "overwrite"
	}
}
