package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	format "github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/internal/fault"
)

// atOnce is how many small files are read at the same time.
const atOnce = 16

// File is one live entry of a manifest. A data file that was registered twice has two.
type File struct {
	format.DataFile
	// Sequence decides which deletes apply to it, and SnapshotID is the commit that added it.
	Sequence, SnapshotID int64
	// Scope is equal for the files of one partition of one spec. It is empty if the spec has no partitions.
	Scope string
	// Footer is set by ReadFooters.
	Footer *Footer

	entry format.ManifestEntry
	// manifest is its place in the snapshot's list.
	manifest int
}

// Contents is the files of a snapshot.
type Contents struct {
	*Table
	// Snapshot is nil for a table that has never been written to.
	Snapshot *Snapshot
	// Data is in the order of its commits, the earliest first.
	Data, Deletes []*File
	manifests     []format.ManifestFile
}

// Contents reads a snapshot's manifests.
func (t *Table) Contents(ctx context.Context, snapshot *Snapshot) (*Contents, error) {
	c := &Contents{Table: t, Snapshot: snapshot}
	if snapshot == nil {
		return c, nil
	}
	if snapshot.ManifestList == "" {
		return nil, fault.Inputf("snapshot %d has no manifest list, and cannot be read; commit with a newer writer", snapshot.ID)
	}
	list, err := t.Storage.Read(ctx, snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	if c.manifests, err = format.ReadManifestList(bytes.NewReader(list)); err != nil {
		return nil, fault.Inputf("the manifest list %s cannot be read, and may be encrypted or damaged: %w", snapshot.ManifestList, err)
	}
	found := make([][]*File, len(c.manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range c.manifests {
		group.Go(func() (err error) {
			found[i], err = c.readManifest(ctx, i)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// Writers put their own manifests first.
	slices.Reverse(found)
	for _, file := range slices.Concat(found...) {
		if file.ContentType() == format.EntryContentData {
			c.Data = append(c.Data, file)
		} else {
			c.Deletes = append(c.Deletes, file)
		}
	}
	slices.SortStableFunc(c.Data, c.CompareCommits)
	return c, nil
}

func (c *Contents) readManifest(ctx context.Context, number int) (files []*File, err error) {
	manifest := c.manifests[number]
	if len(manifest.KeyMetadata()) > 0 {
		return nil, fault.Inputf("the manifest %s is encrypted, and encrypted tables cannot be read", manifest.FilePath())
	}
	data, err := c.Storage.Read(ctx, manifest.FilePath())
	if err != nil {
		return nil, err
	}
	entries, err := format.ReadManifest(manifest, bytes.NewReader(data), true)
	if err != nil {
		return nil, fault.Inputf("the manifest %s cannot be read: %w", manifest.FilePath(), err)
	}
	// A manifest that was cut between two blocks reads as a shorter one.
	if listed := int(manifest.AddedDataFiles() + manifest.ExistingDataFiles()); len(entries) < listed {
		return nil, fault.Inputf("the manifest %s is damaged: it has %d of its %d files", manifest.FilePath(), len(entries), listed)
	}
	spec, err := c.Spec(int(manifest.PartitionSpecID()))
	if err != nil {
		return nil, fault.As(fault.Input, err)
	}
	for _, entry := range entries {
		if entry.SequenceNum() < 0 && c.FormatVersion > 1 {
			return nil, fault.Inputf("the manifest %s is damaged: %s has no sequence number", manifest.FilePath(), entry.DataFile().FilePath())
		}
		files = append(files, &File{
			DataFile: entry.DataFile(), Sequence: max(0, entry.SequenceNum()), SnapshotID: entry.SnapshotID(),
			Scope: scopeOf(spec, entry.DataFile().Partition()), entry: entry, manifest: number,
		})
	}
	return files, nil
}

func scopeOf(spec format.PartitionSpec, partition map[int]any) string {
	if spec.IsUnpartitioned() {
		return ""
	}
	parts := []string{fmt.Sprint(spec.ID())}
	for _, field := range spec.Fields() {
		text, isSet := valueText(partition[field.FieldID])
		parts = append(parts, fmt.Sprintf("%t%q", isSet, text))
	}
	return strings.Join(parts, " ")
}

// CompareCommits orders two files by when they were committed. In the first format only the snapshots' times can tell.
func (c *Contents) CompareCommits(a, b *File) int {
	millis := func(file *File) int64 {
		if snapshot := c.Metadata.Snapshot(file.SnapshotID); snapshot != nil {
			return snapshot.Millis
		}
		return 0
	}
	if a.Sequence != b.Sequence {
		return cmp.Compare(a.Sequence, b.Sequence)
	}
	return cmp.Compare(millis(a), millis(b))
}

// CheckReadable refuses the kinds of file that cannot be read.
func (c *Contents) CheckReadable() error {
	for _, file := range slices.Concat(c.Data, c.Deletes) {
		switch {
		case len(file.KeyMetadata()) > 0:
			return fmt.Errorf("%s is encrypted, and encrypted files cannot be read", file.FilePath())
		case !file.IsVector() && !strings.EqualFold(string(file.FileFormat()), string(format.ParquetFile)):
			return fmt.Errorf("%s is %s, and only Parquet files can be read", file.FilePath(), file.FileFormat())
		}
	}
	return nil
}

// Size counts the rows and the bytes of the data files, before any deletes.
func (c *Contents) Size() (rows, bytes int64) {
	for _, file := range c.Data {
		rows += file.Count()
		bytes += file.FileSizeBytes()
	}
	return rows, bytes
}

// RegisteredTwice lists the files that have more than one live entry, however their paths are spelled.
func (c *Contents) RegisteredTwice() []string {
	isSeen, twice := map[string]bool{}, map[string]string{}
	for _, file := range c.Data {
		name := fileAt(file.FilePath())
		if isSeen[name] {
			twice[name] = file.FilePath()
		}
		isSeen[name] = true
	}
	return slices.Sorted(maps.Values(twice))
}

// WithOtherSpellings adds to some entries that are to go those that name the same files in another way.
// Expiry tells files apart by the text of their paths, so it would delete a file that only such an entry still needs.
func (c *Contents) WithOtherSpellings(gone []*File) []*File {
	isGone, spellings := map[*File]bool{}, map[string][]string{}
	for _, file := range gone {
		isGone[file] = true
		spellings[fileAt(file.FilePath())] = append(spellings[fileAt(file.FilePath())], file.FilePath())
	}
	isRespelled := map[string]bool{}
	for _, file := range c.Data {
		if name := fileAt(file.FilePath()); slices.ContainsFunc(spellings[name], func(path string) bool { return path != file.FilePath() }) {
			isRespelled[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Data), func(file *File) bool { return !isGone[file] && !isRespelled[fileAt(file.FilePath())] })
}
