package sqlcheck

import (
	"encoding/binary"

	gsql "github.com/goccy/go-googlesql"
)

type table struct {
	path    path
	columns *gsql.SimpleTable
}

// newTable goes through the serialized form to keep each column's collation. The direct way,
// NewSimpleColumn2, makes a column that crashes the analyzer.
func newTable(name path, definitions []*gsql.ResolvedColumnDefinition) table {
	holder := must(gsql.NewSimpleCatalogProto())
	message := must(holder.AddTable())
	must(message.ParseFromString(named(name[len(name)-1])))
	for _, definition := range definitions {
		column := must(message.AddColumn())
		must(column.ParseFromString(named(must(definition.Name()))))
		do(must(definition.Type()).SerializeToSelfContainedProto(must(column.MutableType())))
		if inherited := must(must(definition.Column()).TypeAnnotationMap()); inherited != nil {
			do(inherited.Serialize(must(column.MutableAnnotationMap())))
		} else if declared := must(definition.Annotations()); declared != nil {
			copyCollation(must(column.MutableAnnotationMap()), must(definition.Type()), declared)
		}
	}
	tables := must(must(gsql.NewSimpleCatalogDeserialize(holder, nil)).Tables())
	return table{name, tables[0].(*gsql.SimpleTable)}
}

// named encodes a message whose field 1 is name. The library has no setter for it.
func named(name string) string {
	const fieldOne = 1<<3 | 2
	return string(binary.AppendUvarint([]byte{fieldOne}, uint64(len(name)))) + name
}

// copyCollation records the COLLATE clauses of a column list, which the analyzer leaves off the
// column's type. The map must mirror the whole type, though from omits the parts that have no clause.
func copyCollation(to *gsql.AnnotationMapProto, typ gsql.Googlesql_TypeNode, from *gsql.ResolvedColumnAnnotations) {
	var children []*gsql.ResolvedColumnAnnotations
	if from != nil {
		children = must(from.ChildList())
		if literal, ok := must(from.CollationName()).(*gsql.ResolvedLiteral); ok {
			const collationID = 1
			annotation := must(to.AddAnnotations())
			do(annotation.SetId(collationID))
			name := must(gsql.NewSimpleValueString(must(must(literal.Value()).StringValue())))
			do(name.Serialize(must(annotation.MutableValue())))
		}
	}
	for i, part := range must(typ.ComponentTypes()) {
		var child *gsql.ResolvedColumnAnnotations
		if i < len(children) {
			child = children[i]
		}
		copyCollation(must(to.AddStructFields()), part, child)
	}
}
