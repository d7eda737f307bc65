package duckdb

import (
	"context"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
)

// A macro in the user's database takes the place of a built-in function of the same name. One
// called encode would make different rows equal, in the proofs too, so such SQL is never run.

func (s *Session) findShadows(ctx context.Context) error {
	rows, err := s.Query(ctx, `SELECT DISTINCT function_name FROM system.main.duckdb_functions() WHERE NOT internal AND schema_name = 'main'`)
	if err != nil || len(rows) == 0 {
		return err
	}
	names := firstValues(rows)
	for i, name := range names {
		// COUNT(*) calls this one without naming it.
		if strings.EqualFold(name, "count_star") {
			return shadowError(name)
		}
		names[i] = regexp.QuoteMeta(name)
	}
	s.shadows = regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + `)\(`)
	return nil
}

func (s *Session) checkShadows(kind fault.Kind, statement string) error {
	if s.shadows == nil {
		return nil
	}
	if match := s.shadows.FindStringSubmatch(statement); match != nil {
		return fault.As(kind, shadowError(match[1]))
	}
	return nil
}

func shadowError(name string) error {
	return fault.Inputf("the database has a macro %s, which replaces a function that unreplay relies on; rename the macro", name)
}
