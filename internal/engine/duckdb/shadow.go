package duckdb

import (
	"context"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// A macro in the user's database takes the place of a built-in function of the same name. One
// called encode would make different rows equal, in the proofs too, so such SQL is never run.

func (db *database) findShadows(ctx context.Context) error {
	rows, err := db.Session.Query(ctx, `SELECT DISTINCT function_name FROM system.main.duckdb_functions() WHERE NOT internal AND schema_name = 'main'`)
	if err != nil || len(rows) == 0 {
		return err
	}
	names := firstValues(rows)
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name)
	}
	db.shadows = regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + `)\(`)
	return nil
}

func (db *database) checkShadows(kind fault.Kind, statement string) error {
	if db.shadows == nil {
		return nil
	}
	if match := db.shadows.FindStringSubmatch(statement); match != nil {
		return fault.As(kind, fault.Inputf("the database has a macro %s, which replaces a function that unreplay relies on; rename the macro", match[1]))
	}
	return nil
}

func (db *database) Query(ctx context.Context, query string) ([]engine.Row, error) {
	if err := db.checkShadows(fault.Input, query); err != nil {
		return nil, err
	}
	return db.Session.Query(ctx, query)
}

func (db *database) Run(ctx context.Context, script sqlgen.Script) error {
	for _, step := range script.Steps {
		if err := db.checkShadows(fault.Refused, step.SQL); err != nil {
			return err
		}
	}
	return db.Session.Run(ctx, script)
}
