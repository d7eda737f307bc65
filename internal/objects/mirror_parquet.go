package objects

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Chunk is the values of one column in one row group of a Parquet object. A nested column has one for each leaf.
type Chunk struct {
	URL string
	// Column and FieldID are those of the column at the top of the schema. The id is negative if it has none.
	Column  string
	FieldID int
	// Group counts the object's row groups from 0.
	Group int
	// Times are the statistics of the row group's columns of dates and times, where it has them.
	Times []Times
}

// Times are the least and the greatest value of a column in a row group. A local time is given as if it were UTC.
type Times struct {
	Column      string
	First, Last time.Time
	HasNulls    bool
}

const (
	parquetMagic = "PAR1"
	// trailerSize is that of the footer's length and the magic, with which a Parquet file ends.
	trailerSize = 8
	// firstGuess is how much of the end is asked for. It holds a small file's footer, and wastes little.
	firstGuess = 1024
)

// FetchFooters makes copies from which the schema and the statistics can be read.
// An object whose footer cannot be understood is fetched whole, so that its reader can say what is wrong with it.
func (m *Mirror) FetchFooters(ctx context.Context, list []Object) error {
	return m.FetchChunks(ctx, list, func(Chunk) bool { return false })
}

// FetchChunks is FetchFooters, and adds the wanted chunks with their Bloom filters and page indexes.
// It asks only about chunks that are still missing, one at a time.
func (m *Mirror) FetchChunks(ctx context.Context, list []Object, wanted func(Chunk) bool) error {
	return m.fetch(ctx, list, m.layParquet, func(part extent) bool { return part.chunk == nil || wanted(*part.chunk) })
}

func (m *Mirror) layParquet(ctx context.Context, c *localCopy) ([]extent, error) {
	size := c.object.Size
	whole := []extent{{end: size}}
	if size <= firstGuess {
		return whole, nil
	}
	tail, err := m.readRange(ctx, c, size-firstGuess, size)
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[firstGuess-trailerSize:])) + trailerSize
	start := size - length
	if !bytes.HasSuffix(tail, []byte(parquetMagic)) || start < int64(len(parquetMagic)) {
		return whole, nil
	}
	rest, err := m.readRange(ctx, c, start, size-firstGuess)
	if err != nil {
		return nil, err
	}
	footer := slices.Concat(rest, tail[max(0, firstGuess-length):])
	extents, understood := chunkExtents(c.object.URL, footer[:length-trailerSize], start)
	if !understood {
		return whole, nil
	}
	return extents, cmp.Or(c.writeAt([]byte(parquetMagic), 0), c.writeAt(footer, start))
}

// chunkExtents shares out all the bytes before the footer. Each part runs to the start of the next, as some writers
// understate a chunk's length, and the end of its last page would then be a hole.
func chunkExtents(url string, footer []byte, footerStart int64) (extents []extent, understood bool) {
	defer func() {
		if recover() != nil { // The library panics at some schemas.
			understood = false
		}
	}()
	parsed, err := metadata.NewFileMetaData(footer, nil)
	if err != nil || parsed.IsSetEncryptionAlgorithm() {
		return nil, false
	}
	for g, group := range parsed.RowGroups {
		times := timesOf(parsed, g)
		for i, column := range group.Columns {
			root, stated := parsed.Schema.ColumnRoot(i), column.MetaData
			chunk := &Chunk{URL: url, Column: root.Name(), FieldID: int(root.FieldID()), Group: g, Times: times}
			start := stated.DataPageOffset
			if dictionary := stated.GetDictionaryPageOffset(); dictionary > 0 && (dictionary < start || start == 0) {
				start = dictionary
			}
			if stated.TotalCompressedSize > 0 {
				extents = append(extents, extent{start, start + stated.TotalCompressedSize, chunk})
			}
			for _, offset := range []int64{stated.GetBloomFilterOffset(), column.GetColumnIndexOffset(), column.GetOffsetIndexOffset()} {
				if offset > 0 {
					extents = append(extents, extent{offset, offset + 1, chunk})
				}
			}
		}
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	next := footerStart
	for i := len(extents) - 1; i >= 0; i-- {
		if extents[i].end > next {
			return nil, false
		}
		extents[i].end, next = next, extents[i].start
	}
	return extents, next == int64(len(parquetMagic))
}

func timesOf(footer *metadata.FileMetaData, group int) (found []Times) {
	for i, column := range footer.RowGroups[group].Columns {
		declared, stated := footer.Schema.Column(i), column.MetaData.Statistics
		if stated == nil || len(declared.ColumnPath()) > 1 {
			continue
		}
		least, most := stated.MinValue, stated.MaxValue
		if least == nil {
			least, most = stated.Min, stated.Max
		}
		first, isTime := decodeTime(declared.LogicalType(), least)
		if last, hasLast := decodeTime(declared.LogicalType(), most); isTime && hasLast {
			found = append(found, Times{declared.Name(), first, last, stated.NullCount == nil || *stated.NullCount > 0})
		}
	}
	return found
}

func decodeTime(declared schema.LogicalType, value []byte) (time.Time, bool) {
	if _, isDate := declared.(schema.DateLogicalType); isDate && len(value) == 4 {
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(int32(binary.LittleEndian.Uint32(value)))), true
	}
	stamp, isStamp := declared.(schema.TimestampLogicalType)
	if !isStamp || len(value) != 8 {
		return time.Time{}, false
	}
	number := int64(binary.LittleEndian.Uint64(value))
	switch stamp.TimeUnit() {
	case schema.TimeUnitMillis:
		return time.UnixMilli(number), true
	case schema.TimeUnitMicros:
		return time.UnixMicro(number), true
	}
	return time.Unix(0, number), true
}
