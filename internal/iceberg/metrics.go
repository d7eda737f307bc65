package iceberg

import (
	"github.com/apache/arrow-go/v18/parquet/metadata"
	parquetschema "github.com/apache/arrow-go/v18/parquet/schema"
	format "github.com/apache/iceberg-go"
)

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
