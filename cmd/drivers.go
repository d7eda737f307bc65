package cmd

import (
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/clickhouse"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/spec"
)

// drivers is the one list of engines. A source goes to the first that recognizes it.
func (a *app) drivers(s spec.Spec) engine.Drivers {
	return engine.Drivers{
		&bigquery.Engine{Access: google.Access{Endpoint: s.Endpoint}, MaxBytesBilled: s.MaxBytesBilled},
		&postgres.Engine{},
		&clickhouse.Engine{},
		duckdb.Iceberg{Engine: a.embedded(s), Access: objects.Access{Google: google.Access{Endpoint: s.Endpoint}}},
		duckdb.Databases{Engine: a.embedded(s)},
		duckdb.Files{Engine: a.embedded(s)},
	}
}

func (a *app) embedded(s spec.Spec) duckdb.Engine {
	stores := objects.New(objects.Access{Google: google.Access{Endpoint: s.Endpoint}})
	return duckdb.Engine{MemoryLimit: uint64(s.MemoryLimit), Stdin: a.stdin, Objects: stores}
}
