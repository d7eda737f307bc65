package duckdb

import (
	"fmt"
	"testing"

	"github.com/unreplay/unreplay/internal/engine"

	"github.com/unreplay/unreplay/internal/parse"
)

// misreadings is how many times were read, and one that was read wrongly.
type misreadings struct {
	Count   int
	Misread string
}

func TestWholeEpochsAreReadAsOthersAre(t *testing.T) {
	session, err := Engine{}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	const values = `SELECT prefix || digits || repeat('0', zeros) || suffix AS value
		FROM unnest(['', '-', ' ', '+', '0']) AS a(prefix),
		unnest(['0', '1757239207', '253402128000', '253402128001', '9223372036854775807']) AS b(digits),
		range(10) AS c(zeros), unnest(['', '999', '.5', 'e1', ' ', 'x']) AS d(suffix)`
	column := newColumn("value", "VARCHAR")
	for _, format := range parse.EpochFormats() {
		unit, _ := parse.EpochUnitOf(format)
		got, err := engine.SelectOne[misreadings](t.Context(), session, fmt.Sprintf(
			"SELECT COUNT(%s), MIN(value) FILTER (%[1]s IS DISTINCT FROM %s) FROM (%s) AS t",
			parseEpoch(column, unit), epochMoment(dialect{}.Number(column), unit), values))
		if err != nil || got.Count < 100 || got.Misread != "" {
			t.Errorf("as %s, the count of times and one that is read differently are %v (%v)", format, got, err)
		}
	}
}
