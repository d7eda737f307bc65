package duckdb

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/parse"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

func TestPlainISOIsWhatTheEngineReads(t *testing.T) {
	session, err := Engine{}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	spell := func() []byte {
		text := fmt.Sprintf("%04d-%02d-%02d", []int{1850 + random.IntN(1200), 1900, 1969, 2000, 2024}[random.IntN(5)],
			random.IntN(14), random.IntN(33))
		if random.IntN(10) > 0 {
			offset := fmt.Sprintf("%s%02d", pick("+", "-"), random.IntN(18))
			text += fmt.Sprintf("%s%02d:%02d:%02d", pick("T", " "), random.IntN(25), random.IntN(61), random.IntN(61)) +
				fmt.Sprintf(".%012d", random.Int64N(1e12))[:random.IntN(14)] +
				pick("", "Z", " UTC", offset, fmt.Sprintf("%s%s%02d", offset, pick(":", ""), random.IntN(61)))
		}
		spelled := []byte(text)
		if random.IntN(5) == 0 {
			spelled[random.IntN(len(spelled))] = "09 :-+./TZx"[random.IntN(11)]
		}
		return spelled
	}
	for _, zone := range []string{"UTC", "America/New_York"} {
		columns := []sqlgen.Column{newColumn("micros", "BIGINT"), newColumn("value", "VARCHAR")}
		read := newColumnBuffer(columns)
		for read.rows() < 50_000 {
			text := spell()
			if micros, ok := parse.PlainISO(text, zone == "UTC"); ok {
				read.addNumber(0, uint64(micros))
				read.addText(0, text)
			}
		}
		if err := session.createTable(t.Context(), "times", columns, func(add appendFunc) error { return add(&read) }); err != nil {
			t.Fatal(err)
		}
		clock := dialect{}.Clock(columns[1], parse.FormatISO, zone)
		const query = "SELECT COUNT(*), MIN(value) FILTER (micros IS DISTINCT FROM %s) FROM times AS t"
		got, err := engine.SelectOne[misreadings](t.Context(), session, fmt.Sprintf(query, clock.Micros(clock.Moment)))
		if err != nil || got.Count != 50_000 || got.Misread != "" {
			t.Errorf("in %s, the count of times and one that is read differently are %v (%v)", zone, got, err)
		}
	}
}
