package engine

import (
	"context"
	"slices"
)

// Keys is what a catalog says of a table's keys.
type Keys struct {
	// Declared holds the primary key and then the unique ones.
	Declared [][]string
	// Generated lists the columns to which the table gives a new value for each row: serials, identities and random ids.
	Generated []string
}

// KeyCatalog is a Reader whose catalog records keys.
type KeyCatalog interface {
	Keys(ctx context.Context) (Keys, error)
}

// Identified is a Reader whose table may be reached by several addresses.
type Identified interface {
	// Identity is the same by any of them, and differs for a replica or a restored backup.
	Identity(ctx context.Context) (string, error)
}

// KeysOf returns no keys for a source that has no catalog.
func KeysOf(ctx context.Context, reader Reader) (Keys, error) {
	catalog, ok := reader.(KeyCatalog)
	if !ok {
		return Keys{}, nil
	}
	return catalog.Keys(ctx)
}

// KeyColumn is one column of a key. A generated column has no key's name.
type KeyColumn struct{ Key, Column string }

// NewKeys gathers the columns of a table's keys, which must be in order.
func NewKeys(columns []KeyColumn) (keys Keys) {
	var names []string
	for _, row := range columns {
		if row.Key == "" {
			keys.Generated = append(keys.Generated, row.Column)
			continue
		}
		if !slices.Contains(names, row.Key) {
			names = append(names, row.Key)
			keys.Declared = append(keys.Declared, nil)
		}
		i := slices.Index(names, row.Key)
		keys.Declared[i] = append(keys.Declared[i], row.Column)
	}
	return keys
}
