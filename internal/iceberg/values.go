package iceberg

import (
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	format "github.com/apache/iceberg-go"
)

// Values pass to and from the engine as text. Dates and times are numbers of their type's unit since 1970, and bytes are in hex.

// valueText spells a partition's value, and returns false for NULL. A value and its widened form are spelled alike.
func valueText(value any) (string, bool) {
	switch value := value.(type) {
	case nil:
		return "", false
	case []byte:
		return hex.EncodeToString(value), true
	case format.DecimalLiteral:
		return value.Val.ToString(int32(value.Scale)), true
	}
	switch held := reflect.ValueOf(value); {
	case held.CanInt():
		return strconv.FormatInt(held.Int(), 10), true
	case held.CanFloat():
		return strconv.FormatFloat(held.Float(), 'g', -1, 64), true
	case held.Kind() == reflect.Array:
		bytes := make([]byte, held.Len())
		reflect.Copy(reflect.ValueOf(bytes), held)
		return hex.EncodeToString(bytes), true
	}
	return fmt.Sprint(value), true
}

// parseValue reads what valueText spells.
func parseValue(text string, kind format.Type) (format.Literal, error) {
	number, numberErr := strconv.ParseInt(text, 10, 64)
	switch kind.(type) {
	case format.DateType:
		return format.DateLiteral(number), numberErr
	case format.TimeType:
		return format.TimeLiteral(number), numberErr
	case format.TimestampType, format.TimestampTzType:
		return format.TimestampLiteral(number), numberErr
	case format.TimestampNsType, format.TimestampTzNsType:
		return format.TimestampNsLiteral(number), numberErr
	case format.BinaryType, format.FixedType, format.UUIDType:
		bytes, err := hex.DecodeString(text)
		if err != nil {
			return nil, err
		}
		return format.LiteralFromBytes(kind, bytes)
	}
	return format.StringLiteral(text).To(kind)
}

// IdentityValue returns the value that a file's partition gives a field, or nil for NULL. It returns false if it gives none.
func (m *Metadata) IdentityValue(file *File, fieldID int) (*string, bool) {
	spec, _ := m.Spec(int(file.SpecID())) // Its manifest was read with it.
	for _, field := range spec.FieldsBySourceID(fieldID) {
		if _, isIdentity := field.Transform.(format.IdentityTransform); !isIdentity {
			continue
		}
		if text, isSet := valueText(file.Partition()[field.FieldID]); isSet {
			return &text, true
		}
		return nil, true
	}
	return nil, false
}

// DefaultText spells the value that a field has in the files that were written before it. Dates and times are in ISO form.
func DefaultText(field format.NestedField) (string, error) {
	switch value := field.InitialDefault.(type) {
	case string:
		if _, isUUID := field.Type.(format.UUIDType); isUUID {
			return strings.ReplaceAll(value, "-", ""), nil
		}
		return value, nil
	case bool:
		return strconv.FormatBool(value), nil
	case float64:
		// The library reads every number as a float.
		if _, isLong := field.Type.(format.Int64Type); !isLong || math.Abs(value) < 1<<53 {
			return strconv.FormatFloat(value, 'f', -1, 64), nil
		}
	}
	return "", fmt.Errorf("the default of %s cannot be read exactly", field.Name)
}

// Partition is where a file's rows belong.
type Partition struct {
	Spec   format.PartitionSpec
	Values map[int]any
}

// Key is equal for equal partitions.
func (p Partition) Key() string { return scopeOf(p.Spec, p.Values) }

// PartitionOf returns a file's own.
func (m *Metadata) PartitionOf(file *File) Partition {
	spec, _ := m.Spec(int(file.SpecID())) // Its manifest was read with it.
	return Partition{spec, file.Partition()}
}

// SourceFields lists the fields that the current spec divides rows by, one for each of its own.
// It returns false if the rows of a file cannot be moved to that spec, or are there already.
func (m *Metadata) SourceFields(file *File) (ids []int, movable bool) {
	spec, err := m.Spec(m.SpecID)
	if err != nil || int(file.SpecID()) == m.SpecID {
		return nil, false
	}
	// A value that only its partition holds would be lost.
	old := m.PartitionOf(file).Spec
	for _, field := range old.Fields() {
		if _, isIdentity := m.IdentityValue(file, field.SourceID()); isIdentity && !file.Footer.Stores(field.SourceID()) {
			return nil, false
		}
	}
	for _, field := range spec.Fields() {
		if _, isUnknown := field.Transform.(format.UnknownTransform); isUnknown || m.FieldPath(field.SourceID()) == nil {
			return nil, false
		}
		ids = append(ids, field.SourceID())
	}
	return ids, true
}

// Partitioner returns a function from a row's values of SourceFields, with nil for NULL, to its partition in the current spec.
func (m *Metadata) Partitioner() func([]*string) (Partition, error) {
	spec, _ := m.Spec(m.SpecID) // SourceFields has found it.
	var kinds []format.Type
	for _, field := range spec.Fields() {
		path := m.FieldPath(field.SourceID())
		kinds = append(kinds, path[len(path)-1].Type)
	}
	return func(texts []*string) (Partition, error) {
		partition := Partition{spec, map[int]any{}}
		for i, field := range spec.Fields() {
			partition.Values[field.FieldID] = nil
			if texts[i] == nil {
				continue
			}
			value, err := parseValue(*texts[i], kinds[i])
			if err != nil {
				return partition, fmt.Errorf("cannot work out the partition %s: %w", field.Name, err)
			}
			if result := field.Transform.Apply(format.Optional[format.Literal]{Valid: true, Val: value}); result.Valid {
				partition.Values[field.FieldID] = result.Val.Any()
			}
			if decimal, ok := partition.Values[field.FieldID].(format.Decimal); ok {
				partition.Values[field.FieldID] = format.DecimalLiteral(decimal)
			}
		}
		return partition, nil
	}
}
