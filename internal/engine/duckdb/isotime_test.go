package duckdb

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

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
	// The clocks have changed at midnight in Cuba and Brazil, by half an hour on Lord Howe, and by a day in Samoa.
	for _, zone := range []string{"UTC", "America/New_York", "America/Havana", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"} {
		offsets, err := session.readOffsets(t.Context(), zone)
		if err != nil {
			t.Fatal(err)
		}
		columns := []sqlgen.Column{newColumn("micros", "BIGINT"), newColumn("value", "VARCHAR")}
		read := newColumnBuffer(columns)
		add := func(text []byte) {
			if micros := offsets.readISO(text); micros != 0 {
				read.addNumber(0, uint64(micros))
				read.addText(0, text)
			}
		}
		for day := range 3 * 365 {
			for _, clock := range []string{"", " 00:29:00", " 01:30:00", " 02:15:00", " 12:00:00", " 23:00:00", " 23:59:59.999999"} {
				add([]byte(time.Date(2010, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + clock))
			}
		}
		if read.rows() < 3*360*7 {
			t.Errorf("in %s, only %d times with no zone were read", zone, read.rows())
		}
		const times = 25_000
		for read.rows() < times {
			add(spell())
		}
		if err := session.createTable(t.Context(), "times", columns, func(add appendFunc) error { return add(&read) }); err != nil {
			t.Fatal(err)
		}
		clock := dialect{}.Clock(columns[1], parse.FormatISO, zone)
		const query = "SELECT COUNT(*), MIN(value) FILTER (micros IS DISTINCT FROM %s) FROM times AS t"
		got, err := engine.SelectOne[misreadings](t.Context(), session, fmt.Sprintf(query, clock.Micros(clock.Moment)))
		if err != nil || got.Count != times || got.Misread != "" {
			t.Errorf("in %s, the count of times and one that is read differently are %v (%v)", zone, got, err)
		}
	}
}
