package convention

import "strings"

// IcebergScheme comes before the URL of a REST catalog.
const IcebergScheme = "iceberg+"

// IsIcebergMetadata reports a name like that of a table's metadata file.
func IsIcebergMetadata(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".metadata.json")
}
