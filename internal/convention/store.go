package convention

import "strings"

// Store is what keeps a table, as far as advice depends on that. A saved audit has only its source to tell by.
type Store string

// The stores. OtherStore is files, and whatever else has no advice of its own.
const (
	BigQuery   Store = "BigQuery"
	PostgreSQL Store = "PostgreSQL"
	ClickHouse Store = "ClickHouse"
	DuckDB     Store = "DuckDB"
	Iceberg    Store = "Iceberg"
	OtherStore Store = ""
)

// StoreOf tells the store from an audit's source and table.
func StoreOf(source, table string) Store {
	scheme, _, isURL := strings.Cut(source, "://")
	switch {
	case strings.HasPrefix(source, IcebergScheme) || IsIcebergMetadata(source):
		return Iceberg
	case !isURL && table != "":
		return DuckDB
	case isURL && scheme == "bq":
		return BigQuery
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return PostgreSQL
	case isURL && scheme == "clickhouse":
		return ClickHouse
	}
	return OtherStore
}

// HasTransactions reports whether a repair there happens whole or not at all.
func (s Store) HasTransactions() bool { return s != ClickHouse }

// HistoryFlags lists the ways to give an audit a history. Google's come up only where the pipeline is likely to be there.
func HistoryFlags(onGoogle bool) string {
	if onGoogle {
		return "--subscription and --job, --prometheus or --history FILE"
	}
	return "--history FILE or --prometheus URL"
}
