package duckdb

import (
	"context"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// A macro in the user's database takes the place of a built-in function of the same name. One
// called encode would make different rows equal, in the proofs too, so such SQL is never run.

func (s *Session) findMacros(ctx context.Context) error {
	const query = `SELECT DISTINCT function_name FROM system.main.duckdb_functions() WHERE NOT internal AND schema_name = 'main'`
	names, err := engine.Select[string](ctx, s, query)
	if err != nil || len(names) == 0 {
		return err
	}
	for i, name := range names {
		// COUNT(*) calls this one without naming it.
		if strings.EqualFold(name, "count_star") {
			return macroError(name)
		}
		names[i] = regexp.QuoteMeta(name)
	}
	s.macroCall = regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + `)\(`)
	return nil
}

func (s *Session) checkMacros(kind fault.Kind, statement string) error {
	if s.macroCall == nil {
		return nil
	}
	if match := s.macroCall.FindStringSubmatch(statement); match != nil {
		return fault.As(kind, macroError(match[1]))
	}
	return nil
}

func macroError(name string) error {
	return fault.Inputf("the database has a macro %s, which replaces a function that unreplay relies on; rename the macro", name)
}
