package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	format "github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/internal/fault"
)

// Stored is how a Parquet file holds a field. That of a decimal is Decimal's, and one that no table's type matches is Parquet's own name.
type Stored string

// The ways to hold a field.
const (
	StoredStruct  Stored = "struct"
	StoredList    Stored = "list"
	StoredMap     Stored = "map"
	StoredBoolean Stored = "boolean"
	StoredInt     Stored = "int"
	StoredLong    Stored = "long"
	StoredFloat   Stored = "float"
	StoredDouble  Stored = "double"
	StoredDate    Stored = "date"
	StoredTime    Stored = "time"
	StoredMicros  Stored = "timestamp"
	StoredNanos   Stored = "timestamp_ns"
	StoredText    Stored = "string"
	StoredBytes   Stored = "binary"
	StoredUUID    Stored = "uuid"
	StoredNull    Stored = "null"
	// StoredLegacyTime is in milliseconds, or INT96.
	StoredLegacyTime Stored = "legacy timestamp"
)

// Decimal is how a decimal of a scale is held.
func Decimal(scale int) Stored { return Stored(fmt.Sprintf("decimal of scale %d", scale)) }

// Node is a field of a Parquet file. A list's child is its element, and a map's are its key and its value.
type Node struct {
	Name string
	// ID is the table's field that it holds, or -1.
	ID       int
	Stored   Stored
	Children []Node
	// column is the path of a leaf's column.
	column string
}

// Footer is the shape of a Parquet file.
type Footer struct {
	Node
	// IsMapped is set if the file has no field ids, and the table's name mapping gave them.
	IsMapped bool
	// Shape is equal for files that can be read as one.
	Shape string
}

// Child returns the place of the child that holds a field, or -1.
func (n Node) Child(id int) int {
	return slices.IndexFunc(n.Children, func(child Node) bool { return child.ID == id })
}

// Stores reports whether the node holds a field, at any depth.
func (n Node) Stores(id int) bool {
	return n.ID == id || slices.ContainsFunc(n.Children, func(child Node) bool { return child.Stores(id) })
}

// ReadFooters sets the Footer of each Parquet file that lacks one. local gives a path at which its footer can be read.
func (m *Metadata) ReadFooters(ctx context.Context, files []*File, local func(*File) string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, f := range files {
		if f.Footer != nil || f.IsVector() {
			continue
		}
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			footer, err := readFooter(local(f))
			if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk {
				return unreadable(f.FilePath(), err)
			}
			if err == nil && footer.NumRows != f.Count() {
				err = fmt.Errorf("it has %d rows and its manifest says %d, so it has been replaced", footer.NumRows, f.Count())
			}
			if err == nil {
				f.Footer, err = m.shapeOf(footer, f.ContentType() == format.EntryContentPosDeletes)
			}
			if err != nil {
				return fault.Inputf("%s cannot be read: %w", f.FilePath(), err)
			}
			return nil
		})
	}
	return group.Wait()
}

func readFooter(path string) (footer *metadata.FileMetaData, err error) {
	defer func() {
		if reason := recover(); reason != nil { // The library reports some faults of a schema in this way.
			err = fmt.Errorf("%v", reason)
		}
	}()
	input, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	reader, err := file.NewParquetReader(input)
	if err != nil {
		return nil, err
	}
	if reader.MetaData().IsSetEncryptionAlgorithm() {
		return nil, errors.New("it is encrypted")
	}
	return reader.MetaData(), nil
}

func (m *Metadata) shapeOf(footer *metadata.FileMetaData, needsNoIDs bool) (*Footer, error) {
	shape := &Footer{Node: Node{ID: -1, Stored: StoredStruct, Children: childrenOf(footer.Schema.Root())}}
	if !needsNoIDs && !slices.ContainsFunc(shape.Children, func(child Node) bool { return child.ID >= 0 }) {
		if m.mapping == nil {
			return nil, errors.New("it has no field ids, and the table has no schema.name-mapping.default to match its columns by")
		}
		shape.IsMapped = true
		applyMapping(&shape.Node, m.mapping)
	}
	shape.Shape = fmt.Sprintf("%t %#v", shape.IsMapped, shape.Node)
	return shape, nil
}

func applyMapping(parent *Node, mapping []format.MappedField) {
	for i := range parent.Children {
		child := &parent.Children[i]
		name := child.Name
		switch parent.Stored {
		case StoredList:
			name = "element"
		case StoredMap:
			name = []string{"key", "value"}[i]
		}
		for _, mapped := range mapping {
			if slices.Contains(mapped.Names, name) && mapped.FieldID != nil {
				child.ID = *mapped.FieldID
				applyMapping(child, mapped.Fields)
			}
		}
	}
}

func childrenOf(group *schema.GroupNode) (children []Node) {
	for i := range group.NumFields() {
		child := nodeOf(group.Field(i))
		if group.Field(i).RepetitionType() == parquet.Repetitions.Repeated {
			child.Stored = "repeated field outside a list"
		}
		children = append(children, child)
	}
	return children
}

func nodeOf(field schema.Node) Node {
	node := Node{Name: field.Name(), ID: int(field.FieldID())}
	group, isGroup := field.(*schema.GroupNode)
	if !isGroup {
		node.Stored, node.column = storedOf(field.(*schema.PrimitiveNode)), field.Path()
		return node
	}
	isList := group.LogicalType().Equals(schema.NewListLogicalType())
	isMap := group.LogicalType().Equals(schema.MapLogicalType{})
	if (!isList && !isMap) || group.NumFields() != 1 {
		node.Stored, node.Children = StoredStruct, childrenOf(group)
		return node
	}
	repeated := nodeOf(group.Field(0))
	switch isWrapper := repeated.Name != "array" && repeated.Name != group.Name()+"_tuple"; {
	case isMap && len(repeated.Children) == 2:
		node.Stored, node.Children = StoredMap, repeated.Children
	case isMap:
		node.Stored = "map with no values"
	case len(repeated.Children) == 1 && isWrapper:
		node.Stored, node.Children = StoredList, repeated.Children
	default: // Older writers repeat the element itself.
		node.Stored, node.Children = StoredList, []Node{repeated}
	}
	return node
}

var plainlyStored = map[parquet.Type]Stored{
	parquet.Types.Boolean: StoredBoolean, parquet.Types.Int32: StoredInt, parquet.Types.Int64: StoredLong,
	parquet.Types.Float: StoredFloat, parquet.Types.Double: StoredDouble, parquet.Types.Int96: StoredLegacyTime,
	parquet.Types.ByteArray: StoredBytes, parquet.Types.FixedLenByteArray: StoredBytes,
}

func storedOf(leaf *schema.PrimitiveNode) Stored {
	const mostDigits = 38
	switch logical := leaf.LogicalType().(type) {
	case schema.NoLogicalType, schema.IntLogicalType:
		return plainlyStored[leaf.PhysicalType()]
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return StoredText
	case schema.UUIDLogicalType:
		return StoredUUID
	case schema.DateLogicalType:
		return StoredDate
	case schema.NullLogicalType:
		return StoredNull
	case schema.DecimalLogicalType:
		if logical.Precision() <= mostDigits {
			return Decimal(int(logical.Scale()))
		}
	case schema.TimeLogicalType:
		if logical.TimeUnit() == schema.TimeUnitMicros {
			return StoredTime
		}
	case schema.TimestampLogicalType:
		return map[schema.TimeUnitType]Stored{
			schema.TimeUnitMillis: StoredLegacyTime, schema.TimeUnitMicros: StoredMicros, schema.TimeUnitNanos: StoredNanos,
		}[logical.TimeUnit()]
	}
	return Stored(strings.ToLower(leaf.LogicalType().String()))
}

// Fits reports whether a field that is stored so can be read as a type with no value changed.
func (s Stored) Fits(kind format.Type) bool {
	if decimal, ok := kind.(format.DecimalType); ok {
		return s == Decimal(decimal.Scale()) || s == StoredNull
	}
	name, _, _ := strings.Cut(kind.Type(), "[")
	return s == StoredNull || slices.Contains(storedAs[name], s)
}

// storedAs lists, by the name of a table's type, how its files may hold it. That includes the types that it may be widened from.
var storedAs = map[string][]Stored{
	"struct": {StoredStruct}, "list": {StoredList}, "map": {StoredMap}, "boolean": {StoredBoolean},
	"int": {StoredInt}, "long": {StoredInt, StoredLong}, "float": {StoredFloat}, "double": {StoredFloat, StoredDouble},
	"date": {StoredDate}, "time": {StoredTime},
	"timestamp": {StoredMicros, StoredLegacyTime, StoredDate}, "timestamptz": {StoredMicros, StoredLegacyTime},
	"timestamp_ns": {StoredNanos, StoredMicros, StoredDate}, "timestamptz_ns": {StoredNanos, StoredMicros},
	"string": {StoredText, StoredBytes}, "binary": {StoredBytes, StoredText}, "fixed": {StoredBytes}, "uuid": {StoredUUID, StoredBytes},
}
