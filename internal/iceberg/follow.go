package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// mostCommits is how often one proved change is sent to a table that keeps taking appends.
const mostCommits = 10

// followAppends writes the draft's snapshots again on the table's newest, if that has only gained data files.
// The outcome is then the same as if the draft had been committed before them, so its proofs hold. Otherwise it returns ErrMoved.
func (d *Draft) followAppends(ctx context.Context, tag string) error {
	if d.main == nil {
		return ErrMoved
	}
	table, err := d.base.reload(ctx)
	if err != nil || table.Current() == nil || !d.base.hasSameRules(table.Metadata, tag) {
		return ErrMoved
	}
	table.Storage = d.base.Storage // It is the one that will be closed.
	now, err := table.Contents(ctx, table.Current())
	if err != nil {
		return ErrMoved
	}
	counterparts, onlyGained := d.base.findIn(now)
	if !onlyGained {
		return ErrMoved
	}
	gone := make([]*File, len(d.gone))
	for i, file := range d.gone {
		gone[i] = counterparts[file]
	}
	isData := func(location string) bool { return strings.HasSuffix(location, ".parquet") }
	d.base.Storage.removeAll(ctx, slices.DeleteFunc(slices.Clone(d.written), isData))
	d.base, d.quarantine = now, nil
	if len(d.setAside) > 0 {
		if _, err := d.SetAside(ctx, d.setAside); err != nil {
			return err
		}
	}
	_, err = d.Replace(ctx, gone, d.added)
	return err
}

// hasSameRules reports that a later state of the table reads and writes files in the same way, and has seen no other repair.
func (m *Metadata) hasSameRules(now *Metadata, tag string) bool {
	settings := func(m *Metadata) map[string]string {
		kept := maps.Clone(m.Properties)
		maps.DeleteFunc(kept, func(key, _ string) bool {
			return !strings.HasPrefix(key, logPrefix) && key != mappingProperty && key != encryptionProperty
		})
		return kept
	}
	return now.UUID == m.UUID && now.FormatVersion == m.FormatVersion && now.Location == m.Location && now.SchemaID == m.SchemaID &&
		now.SpecID == m.SpecID && now.Refs[tag] == m.Refs[tag] && maps.Equal(settings(m), settings(now))
}

// findIn gives each entry its counterpart in later contents. It returns false unless they differ only by data files that are new.
func (c *Contents) findIn(now *Contents) (map[*File]*File, bool) {
	type identity struct {
		entry    string
		snapshot int64
	}
	identify := func(file *File) identity {
		return identity{now.describe(file.DataFile, file.Sequence), file.SnapshotID}
	}
	unmatched := map[identity][]*File{}
	for _, file := range slices.Concat(now.Data, now.Deletes) {
		unmatched[identify(file)] = append(unmatched[identify(file)], file)
	}
	counterparts, isOld := map[*File]*File{}, map[string]bool{}
	for _, file := range slices.Concat(c.Data, c.Deletes) {
		key := identify(file)
		if len(unmatched[key]) == 0 {
			return nil, false
		}
		counterparts[file], unmatched[key] = unmatched[key][0], unmatched[key][1:]
		isOld[fileAt(file.FilePath())] = true
	}
	isRegisteredAgain := func(file *File) bool { return isOld[fileAt(file.FilePath())] }
	gained := slices.Concat(slices.Collect(maps.Values(unmatched))...)
	return counterparts, len(now.Deletes) == len(c.Deletes) && !slices.ContainsFunc(gained, isRegisteredAgain)
}
