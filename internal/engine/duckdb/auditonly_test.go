package duckdb_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

// auditOnly is the least that a driver can be. Its source is plain:FILE, and its readers have no optional ability.
type auditOnly struct{}

const plainScheme = "plain:"

func (auditOnly) About() engine.About {
	return engine.About{Name: "A plain source", Form: "plain:FILE"}
}
func (auditOnly) Recognizes(source string) bool { return strings.HasPrefix(source, plainScheme) }
func (auditOnly) Takes(_, _ string) bool        { return false }

func (auditOnly) Locate(audit.Origin) (engine.Location, error) {
	return engine.Location{Name: "events"}, nil
}

func (auditOnly) Tables(_ context.Context, origin audit.Origin) ([]engine.Listed, error) {
	return []engine.Listed{{Origin: origin}}, nil
}

func (auditOnly) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	db, err := duckdb.Databases{}.OpenTable(ctx, audit.Origin{Source: strings.TrimPrefix(origin.Source, plainScheme), Table: "events"})
	return struct{ engine.Reader }{db}, err
}

type plainStore struct{ tableStore }

func (s plainStore) Origin() audit.Origin {
	return audit.Origin{Source: plainScheme + string(s.tableStore)}
}

func TestAuditOnlySuite(t *testing.T) {
	create := func(t tester, folder string, events []event) enginetest.Store {
		path := filepath.Join(folder, "warehouse.duckdb")
		withDatabase(t, path, func(db *sql.DB) { insert(t, db, events) })
		return plainStore{tableStore(path)}
	}
	enginetest.Run(t, enginetest.Harness{Driver: auditOnly{}, Trials: 12, Create: create})
}
