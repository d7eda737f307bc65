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

// KeysOf returns no keys for a source that has no catalog.
func KeysOf(ctx context.Context, reader Reader) (Keys, error) {
	catalog, ok := reader.(KeyCatalog)
	if !ok {
		return Keys{}, nil
	}
	return catalog.Keys(ctx)
}

// ReadKeys reads rows of (a key's name, one of its columns), in order. A generated column has an empty name for its key.
func ReadKeys(rows []Row) Keys {
	var keys Keys
	var names []string
	for _, row := range rows {
		name, column := row[0], row[1]
		if name == "" {
			keys.Generated = append(keys.Generated, column)
			continue
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
			keys.Declared = append(keys.Declared, nil)
		}
		i := slices.Index(names, name)
		keys.Declared[i] = append(keys.Declared[i], column)
	}
	return keys
}
