package iceberg

import (
	"errors"
	"fmt"

	format "github.com/apache/iceberg-go"
)

// CheckForSpark says why a MERGE in Spark could not be trusted with the table, if it could not.
func (c *Contents) CheckForSpark() error {
	if len(c.RegisteredTwice()) > 0 {
		return errors.New("a data file is registered twice, and a MERGE may drop only one of its entries, which would add copies")
	}
	for _, field := range c.Schema().Fields() {
		if kind := inexactInSpark(field.Type); kind != "" {
			return fmt.Errorf("the column %s holds a %s, which it cannot compare exactly", field.Name, kind)
		}
	}
	return nil
}

// inexactInSpark names a type within another that Spark lacks, or has no exact text for. It returns "" if there is none.
func inexactInSpark(kind format.Type) string {
	switch kind := kind.(type) {
	case format.TimeType, format.TimestampNsType, format.TimestampTzNsType:
		return kind.Type()
	case *format.MapType:
		switch kind.KeyType.(type) {
		case format.NestedType, format.BinaryType, format.FixedType:
			return "map with keys of the type " + kind.KeyType.Type()
		}
	}
	if nested, isNested := kind.(format.NestedType); isNested {
		for _, field := range nested.Fields() {
			if inner := inexactInSpark(field.Type); inner != "" {
				return inner
			}
		}
	}
	return ""
}
