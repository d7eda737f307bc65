package duckdb

import (
	"fmt"
	"slices"
	"strings"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file reads a table's fields from files by their ids, whatever they were called and wherever they stood when each was written.

var duckTypes = map[string]string{
	"boolean": "BOOLEAN", "int": "INTEGER", "long": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "date": "DATE", "time": "TIME",
	"timestamp": "TIMESTAMP", "timestamptz": "TIMESTAMPTZ", "timestamp_ns": "TIMESTAMP_NS", "timestamptz_ns": "TIMESTAMPTZ_NS",
	"string": "VARCHAR", "uuid": "UUID", "binary": "BLOB", "fixed": "BLOB", "unknown": "INTEGER",
}

// baseName is a type's name without its length.
func baseName(kind format.Type) string {
	name, _, _ := strings.Cut(kind.Type(), "[")
	return name
}

// duckType is the type that holds a table's values exactly. It is empty if there is none.
func duckType(kind format.Type) string {
	var inner []string
	if nested, isNested := kind.(format.NestedType); isNested {
		for _, field := range nested.Fields() {
			inner = append(inner, duckType(field.Type))
		}
		if len(inner) == 0 || slices.Contains(inner, "") {
			return ""
		}
	}
	switch kind := kind.(type) {
	case format.DecimalType:
		return fmt.Sprintf("DECIMAL(%d, %d)", kind.Precision(), kind.Scale())
	case *format.ListType:
		return inner[0] + "[]"
	case *format.MapType:
		return "MAP(" + strings.Join(inner, ", ") + ")"
	case *format.StructType:
		for i, field := range kind.FieldList {
			inner[i] = Quote(field.Name) + " " + inner[i]
		}
		return "STRUCT(" + strings.Join(inner, ", ") + ")"
	}
	return duckTypes[baseName(kind)]
}

// nullFields selects a NULL for each field. Its error says why the fields cannot be read.
func nullFields(fields []format.NestedField) (string, error) {
	if err := checkNames(fields); err != nil {
		return "", err
	}
	for _, field := range fields {
		if duckType(field.Type) == "" {
			return "", fmt.Errorf("its column %s has the type %s, which cannot be compared", field.Name, field.Type)
		}
	}
	return sqlgen.SpellList(fields, func(field format.NestedField) string {
		return cast("NULL", field.Type) + " AS " + Quote(field.Name)
	}), nil
}

func checkNames(fields []format.NestedField) error {
	seen := map[string]string{}
	for _, field := range fields {
		if other, found := seen[strings.ToLower(field.Name)]; found {
			return fmt.Errorf("its fields %s and %s differ only in letter case; rename one", other, field.Name)
		}
		seen[strings.ToLower(field.Name)] = field.Name
		if nested, isNested := field.Type.(format.NestedType); isNested {
			if err := checkNames(nested.Fields()); err != nil {
				return err
			}
		}
	}
	return nil
}

func cast(value string, kind format.Type) string {
	return "CAST(" + value + " AS " + duckType(kind) + ")"
}

// projection reads files of one shape and one partition spec, whose columns are called c0, c1 and so on.
type projection struct {
	metadata *iceberg.Metadata
	files    []*iceberg.File
}

// perFile spells a value that each file has of its own.
func (p projection) perFile(value func(*iceberg.File) string) string {
	values := make([]string, len(p.files))
	for i, file := range p.files {
		values[i] = value(file)
	}
	if len(slices.Compact(slices.Clone(values))) == 1 {
		return values[0]
	}
	return "[" + strings.Join(values, ", ") + "][CAST(file_index AS BIGINT) + 1]"
}

func (p projection) column(field format.NestedField) (string, error) {
	return p.field(field, p.files[0].Footer.Node, func(place int) string { return fmt.Sprint("c", place) })
}

// field reads a struct's field. One that has no id in the file is taken from its partition, else by its name, else from its default.
func (p projection) field(field format.NestedField, parent iceberg.Node, child func(place int) string) (string, error) {
	place := parent.Child(field.ID)
	_, isPartition := p.metadata.IdentityValue(p.files[0], field.ID)
	switch {
	case isPartition && (place < 0 || p.files[0].Footer.IsMapped):
		return p.perFile(func(file *iceberg.File) string {
			text, _ := p.metadata.IdentityValue(file, field.ID)
			return fromText(text, field.Type)
		}), nil
	case place >= 0:
		return p.value(field, parent.Children[place], child(place))
	case field.InitialDefault != nil:
		text, err := iceberg.DefaultText(field)
		if duckType(field.Type) == "BLOB" {
			return fromText(&text, field.Type), err
		}
		return cast(Literal(text), field.Type), err
	case field.Required:
		return "", fmt.Errorf("it lacks the required field %s", field.Name)
	}
	return cast("NULL", field.Type), nil
}

func (p projection) value(field format.NestedField, stored iceberg.Node, value string) (_ string, err error) {
	if !stored.Stored.Fits(field.Type) {
		return "", fmt.Errorf("it holds %s as %s, which cannot be read exactly as %s", field.Name, stored.Stored, field.Type)
	}
	if stored.Stored == iceberg.StoredNull {
		return cast("NULL", field.Type), nil
	}
	item := fmt.Sprint("item", field.ID)
	var parts [2]string
	switch kind := field.Type.(type) {
	case *format.StructType:
		value, err = p.structure(kind, stored, value)
	case *format.ListType:
		parts[0], err = p.value(kind.ElementField(), stored.Children[0], item)
		value = fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, parts[0])
	case *format.MapType:
		for i := 0; i < len(parts) && err == nil; i++ {
			parts[i], err = p.value(kind.Fields()[i], stored.Children[i], fmt.Sprintf("struct_extract_at(%s, %d)", item, i+1))
		}
		value = fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: struct_pack(key := %s, value := %s)))",
			value, item, parts[0], parts[1])
	default:
		// A cast between bytes and text would escape them.
		if convert := conversions[[2]string{string(stored.Stored), baseName(kind)}]; convert != "" {
			value = convert + "(" + value + ")"
		}
	}
	return cast(value, field.Type), err
}

var conversions = map[[2]string]string{{"binary", "string"}: "decode", {"string", "binary"}: "encode", {"binary", "uuid"}: "hex"}

func (p projection) structure(kind *format.StructType, stored iceberg.Node, value string) (string, error) {
	members := make([]string, len(kind.FieldList))
	for i, field := range kind.FieldList {
		member, err := p.field(field, stored, func(place int) string { return fmt.Sprintf("struct_extract_at(%s, %d)", value, place+1) })
		if err != nil {
			return "", err
		}
		members[i] = Quote(field.Name) + " := " + member
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(members, ", ")), nil
}

// textForms turn the text in which package iceberg passes a value into that value, and a value into that text.
var textForms = map[string]struct{ read, write string }{
	"date":           {"DATE '1970-01-01' + CAST(%s AS INTEGER)", "%s - DATE '1970-01-01'"},
	"time":           {"TIME '00:00:00' + to_microseconds(CAST(%s AS BIGINT))", "epoch_us(%s)"},
	"timestamp":      {"make_timestamp(CAST(%s AS BIGINT))", "epoch_us(%s)"},
	"timestamptz":    {"make_timestamptz(CAST(%s AS BIGINT))", "epoch_us(%s)"},
	"timestamp_ns":   {"make_timestamp_ns(CAST(%s AS BIGINT))", "epoch_ns(%s)"},
	"timestamptz_ns": {"make_timestamp_ns(CAST(%s AS BIGINT))", "epoch_ns(%s)"},
	"binary":         {"unhex(%s)", "hex(%s)"},
	"fixed":          {"unhex(%s)", "hex(%s)"},
	"uuid":           {"%s", "replace(CAST(%s AS VARCHAR), '-', '')"},
}

func fromText(text *string, kind format.Type) string {
	if text == nil {
		return cast("NULL", kind)
	}
	if form, isSpecial := textForms[baseName(kind)]; isSpecial {
		return cast(fmt.Sprintf(form.read, Literal(*text)), kind)
	}
	return cast(Literal(*text), kind)
}

func toText(value string, kind format.Type) string {
	if form, isSpecial := textForms[baseName(kind)]; isSpecial {
		value = fmt.Sprintf(form.write, value)
	}
	return "CAST(" + value + " AS VARCHAR)"
}

// leaf reads a field that may lie within structs, and no other of their fields.
func (p projection) leaf(path []format.NestedField) (string, error) {
	narrowed := path[len(path)-1]
	for _, parent := range slices.Backward(path[:len(path)-1]) {
		parent.Type = &format.StructType{FieldList: []format.NestedField{narrowed}}
		narrowed = parent
	}
	value, err := p.column(narrowed)
	for range path[1:] {
		value = "struct_extract_at(" + value + ", 1)"
	}
	return value, err
}
