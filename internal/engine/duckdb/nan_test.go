package duckdb

import (
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func TestOlderChecksumsOfNaNAreRecognised(t *testing.T) {
	session, err := Engine{}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	db := &database{Session: session, dialect: dialect{catalog: "memory"}}
	// A dialect with no catalog keeps the signs, as older plans did.
	checksum := func(d dialect, values string) (sqlgen.Table, string) {
		table := sqlgen.Table{Dialect: d, From: strings.NewReplacer("$1", strings.Fields(values)[0], "$2", strings.Fields(values)[1]).
			Replace("(SELECT '$1'::DOUBLE AS a, ['$2'::FLOAT] AS b)")}
		table.Columns = []sqlgen.Column{newColumn("a", "DOUBLE"), newColumn("b", "FLOAT[]")}
		sum, err := engine.SelectOne[struct{ _, Checksum string }](t.Context(), db, table.Checksum())
		if err != nil {
			t.Fatal(err)
		}
		return table, sum.Checksum
	}
	for _, test := range []struct {
		planned, held string
		same          bool
	}{
		{"-nan -nan", "-nan -nan", true}, {"-nan -nan", "nan nan", true}, {"nan -nan", "nan nan", true}, {"-nan 1", "nan 2", false},
	} {
		_, stored := checksum(dialect{}, test.planned)
		quarantine, now := checksum(db.dialect, test.held)
		restated, err := db.RestateChecksum(t.Context(), quarantine, stored)
		if err != nil || (restated == now) != test.same {
			t.Errorf("%+v: %s is restated as %s (%v), and is now %s", test, stored, restated, err, now)
		}
	}
}
