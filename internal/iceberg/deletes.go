package iceberg

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"strings"

	format "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"

	"github.com/unreplay/unreplay/internal/fault"
)

// deletedPathID is the field of a position delete file that names a data file.
const deletedPathID = 2147483546

// IsVector reports a deletion vector, which takes the place of its data file's position deletes.
func (f *File) IsVector() bool {
	return f.ContentType() == format.EntryContentPosDeletes && strings.EqualFold(string(f.FileFormat()), string(format.PuffinFile))
}

// IsEquality reports a file that deletes rows by their values.
func (f *File) IsEquality() bool { return f.ContentType() == format.EntryContentEqDeletes }

// Target is the one data file that position deletes are known to be for, or "". They then apply whatever its partition.
func (f *File) Target() string {
	if path := f.ReferencedDataFile(); path != nil {
		return *path
	}
	if lower := f.LowerBoundValues()[deletedPathID]; bytes.Equal(lower, f.UpperBoundValues()[deletedPathID]) {
		return string(lower)
	}
	return ""
}

// Positions reads a deletion vector.
func (t *Table) Positions(ctx context.Context, vector *File) (iter.Seq[uint64], error) {
	damaged := func(err error) error {
		return fault.Inputf("the deletion vector in %s cannot be read: %w", vector.FilePath(), err)
	}
	offset, length := vector.ContentOffset(), vector.ContentSizeInBytes()
	if offset == nil || length == nil || vector.Target() == "" || *offset < 0 || *length < 0 || *length > vector.FileSizeBytes() {
		return nil, damaged(errors.New("its manifest does not say where it is, or which file it is for"))
	}
	data, err := t.Storage.ReadRange(ctx, vector.FilePath(), *offset, *length)
	if err != nil {
		return nil, err
	}
	positions, err := dv.DeserializeDV(data, vector.Count())
	if err != nil {
		return nil, damaged(err)
	}
	return positions.Positions(), nil
}
