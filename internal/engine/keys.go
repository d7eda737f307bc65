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

// SelectKeys runs a query whose rows are a key's name and one of its columns, in order. A generated column has no key's name.
func SelectKeys(ctx context.Context, reader Querier, sql string) (Keys, error) {
	rows, err := Select[struct{ Key, Column string }](ctx, reader, sql)
	var keys Keys
	var names []string
	for _, row := range rows {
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
	return keys, err
}
