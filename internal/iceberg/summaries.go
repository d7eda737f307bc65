package iceberg

import (
	"fmt"
	"slices"

	format "github.com/apache/iceberg-go"
)

// A manifest list gives the bounds of each manifest's partitions. Engines skip a manifest by them, and take no bound for all NULL.

// withEmptyBounds mends a bound that is the empty string, which the library would write as no bound.
func withEmptyBounds(m format.ManifestFile) format.ManifestFile {
	summaries, isMended := m.Partitions(), false
	for _, summary := range summaries {
		for _, bound := range []*[]byte{summary.LowerBound, summary.UpperBound} {
			if bound != nil && *bound == nil {
				*bound, isMended = []byte{}, true
			}
		}
	}
	if !isMended {
		return m
	}
	return format.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).Partitions(summaries).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
}

// checkSummaries compares the bounds that were read back with those that were meant.
func (c *Contents) checkSummaries(meant []format.ManifestFile) error {
	isSameBound := func(a, b *[]byte) bool { return (a == nil) == (b == nil) && (a == nil || slices.Equal(*a, *b)) }
	isSame := func(a, b format.FieldSummary) bool {
		return a.ContainsNull == b.ContainsNull && isSameBound(a.LowerBound, b.LowerBound) && isSameBound(a.UpperBound, b.UpperBound)
	}
	hasSame := func(a, b format.ManifestFile) bool { return slices.EqualFunc(a.Partitions(), b.Partitions(), isSame) }
	if !slices.EqualFunc(c.manifests, meant, hasSame) {
		return fmt.Errorf("its manifest list %w: the bounds of its partitions do not read back as they were meant", ErrUnwritable)
	}
	return nil
}
