package cmd

import (
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/clickhouse"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/spec"
)

// drivers is the one list of engines. A source goes to the first that recognizes it.
func (a *app) drivers(s spec.Spec) engine.Drivers {
	return engine.Drivers{
		&bigquery.Engine{Access: google.Access{Endpoint: s.Endpoint}, MaxBytesBilled: s.MaxBytesBilled},
		&postgres.Engine{},
		&clickhouse.Engine{},
		duckdb.Databases{Engine: a.embedded(s)},
		duckdb.Files{Engine: a.embedded(s)},
	}
}

func (a *app) embedded(s spec.Spec) duckdb.Engine {
	return duckdb.Engine{MemoryLimit: uint64(s.MemoryLimit), Stdin: a.stdin}
}
