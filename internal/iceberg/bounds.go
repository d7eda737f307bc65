package iceberg

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	parquetschema "github.com/apache/arrow-go/v18/parquet/schema"
	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/internal/convention"
)

// Days is what a file's metrics say of a column of times.
type Days struct {
	// First and Last are UTC's days since 1970, and are far apart if nothing is known.
	First, Last int64
	MayBeNull   bool
}

// DaysOf reads a file's bounds for a field.
func (f *File) DaysOf(field format.NestedField) Days {
	nulls, counted := f.NullValueCounts()[field.ID]
	days := Days{math.MinInt32, math.MaxInt32, !counted || nulls > 0}
	perDay := map[string]int64{"timestamp": 86400e6, "timestamptz": 86400e6, "timestamp_ns": 86400e9,
		"timestamptz_ns": 86400e9}[field.Type.Type()]
	lower, upper := f.LowerBoundValues()[field.ID], f.UpperBoundValues()[field.ID]
	switch {
	case len(lower) == 4 && len(upper) == 4 && (perDay > 0 || field.Type.Type() == "date"):
		days.First, days.Last = int64(int32(binary.LittleEndian.Uint32(lower))), int64(int32(binary.LittleEndian.Uint32(upper)))
	// Writers that import a file in another unit have been known to copy its bounds as they are.
	case len(lower) == 8 && len(upper) == 8 && perDay > 0 && f.Footer != nil && f.Footer.hasOwnUnit(field):
		days.First, days.Last = int64(binary.LittleEndian.Uint64(lower))/perDay-1, int64(binary.LittleEndian.Uint64(upper))/perDay
	}
	return days
}

func (n Node) hasOwnUnit(field format.NestedField) bool {
	place := n.Child(field.ID)
	return place >= 0 && n.Children[place].Stored == storedAs[field.Type.Type()][0]
}

// MayBeSigns reports whether a column may be a change stream's 1 and -1, for all that its name and the metrics show.
func (c *Contents) MayBeSigns(field format.NestedField) bool {
	isNamedSo := convention.IsDiffName(field.Name)
	if name := field.Type.Type(); name != "int" && name != "long" {
		return isNamedSo
	}
	mayRetract, mayAdd := false, false
	for _, file := range c.Data {
		lower, hasLower := wholeNumber(file.LowerBoundValues()[field.ID])
		upper, hasUpper := wholeNumber(file.UpperBoundValues()[field.ID])
		isBounded := hasLower && hasUpper
		if isBounded && (lower < -1 || upper > 1) {
			return false
		}
		nulls, isCounted := file.NullValueCounts()[field.ID]
		isUnknown := !isBounded && (!isCounted || nulls < file.Count())
		mayRetract, mayAdd = mayRetract || isUnknown || lower == -1, mayAdd || isUnknown || upper == 1
	}
	return isNamedSo || (mayRetract && mayAdd)
}

func wholeNumber(bound []byte) (int64, bool) {
	switch len(bound) {
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(bound))), true
	case 8:
		return int64(binary.LittleEndian.Uint64(bound)), true
	}
	return 0, false
}

// metrics are a data file's, by field id.
type metrics struct {
	sizes, values, nulls, nans map[int]int64
	lower, upper               map[int][]byte
}

// metricsOf measures a file that holds some of another's rows, in the fields for which that one has metrics.
// Engines answer MIN and MAX of numbers and times from the bounds alone, so those are exact or left out. Text keeps its old bounds.
func metricsOf(footer *metadata.FileMetaData, source *File, schema *format.Schema) metrics {
	m := metrics{map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int][]byte{}, map[int][]byte{}}
	counted, nans, lower, upper := source.ValueCounts(), source.NaNValueCounts(), source.LowerBoundValues(), source.UpperBoundValues()
	for _, leaf := range leavesOf(source.Footer.Node) {
		kind, isCurrent := schema.FindTypeByID(leaf.ID)
		column := footer.Schema.ColumnIndexByName(leaf.column)
		if _, isMeasured := counted[leaf.ID]; !isMeasured || !isCurrent || column < 0 {
			continue
		}
		if count, known := nans[leaf.ID]; known && count == 0 {
			m.nans[leaf.ID] = 0
		}
		least, most := m.count(footer, column, leaf.ID)
		switch {
		case lower[leaf.ID] == nil || upper[leaf.ID] == nil || m.nulls[leaf.ID] == footer.NumRows:
		case kind.Type() == "string" || kind.Type() == "binary":
			m.lower[leaf.ID], m.upper[leaf.ID] = lower[leaf.ID], upper[leaf.ID]
		case least != nil && hasPlainBounds(leaf.Stored, kind) && footer.Schema.Column(column).SortOrder() == parquetschema.SortSIGNED:
			m.lower[leaf.ID], m.upper[leaf.ID] = least, most
		}
	}
	return m
}

// hasPlainBounds reports that Parquet and Iceberg spell a field's bounds alike.
func hasPlainBounds(stored Stored, kind format.Type) bool {
	switch stored {
	case StoredInt, StoredLong, StoredFloat, StoredDouble, StoredDate, StoredTime, StoredMicros:
		return kind.Type() != "timestamp_ns" && kind.Type() != "timestamptz_ns"
	}
	return false
}

// count adds a column's counts, and returns its least and greatest values if they are numbers and are known.
func (m metrics) count(footer *metadata.FileMetaData, column, id int) (least, most []byte) {
	var all metadata.TypedStatistics
	var size, nulls int64
	for group := range footer.NumRowGroups() {
		chunk, err := footer.RowGroup(group).ColumnChunk(column)
		if err != nil {
			return nil, nil
		}
		own, err := chunk.Statistics()
		if err != nil || own == nil || !own.HasNullCount() {
			return nil, nil
		}
		size += chunk.TotalCompressedSize()
		nulls += own.NullCount()
		switch {
		case !own.HasMinMax():
		case all == nil:
			all = own
		default:
			all.Merge(own)
		}
	}
	m.sizes[id], m.values[id], m.nulls[id] = size, footer.NumRows, nulls
	if all == nil {
		return nil, nil
	}
	return all.EncodeMin(), all.EncodeMax()
}

// leavesOf lists the fields that have one value a row.
func leavesOf(node Node) (leaves []Node) {
	for _, child := range node.Children {
		if child.Stored == StoredStruct {
			leaves = append(leaves, leavesOf(child)...)
		} else if child.column != "" {
			leaves = append(leaves, child)
		}
	}
	return leaves
}
