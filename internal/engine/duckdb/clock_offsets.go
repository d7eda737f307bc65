package duckdb

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/parse"
)

const (
	dayMicros = 24 * hourMicros
	// The days whose offsets are asked for, counted from 1970, are those of the years 2000 to 2049.
	firstOffsetDay, lastOffsetDay = 10957, 29220
)

// zoneOffsets reads times that are written with no zone. The offsets are the engine's, whose rules may be newer or older than Go's.
type zoneOffsets struct {
	isUTC bool
	// atMidnight has the microseconds by which local time is ahead of UTC at the start of each day from firstOffsetDay.
	atMidnight []int64
}

func (s *Session) readOffsets(ctx context.Context, zone string) (zoneOffsets, error) {
	if zone == "UTC" {
		return zoneOffsets{isUTC: true}, nil
	}
	utcMicros := newClock("moment", false, zone).Micros("make_timestamp(micros)")
	offsets, err := engine.Select[int64](ctx, s, fmt.Sprintf("SELECT micros - %s FROM range(%d, %d, %d) AS days(micros) ORDER BY micros",
		utcMicros, int64(firstOffsetDay*dayMicros), int64((lastOffsetDay+1)*dayMicros), int64(dayMicros)))
	return zoneOffsets{atMidnight: offsets}, err
}

// readISO returns a time as microseconds since 1970, or 0 to leave it to SQL, as it does on a day when the clocks change.
func (z *zoneOffsets) readISO(text []byte) int64 {
	if instant, ok := parse.PlainISO(text, z.isUTC); ok {
		return instant
	}
	local, ok := parse.PlainISO(text, true)
	day := local/dayMicros - firstOffsetDay
	if !ok || day < 0 || day+1 >= int64(len(z.atMidnight)) || z.atMidnight[day] != z.atMidnight[day+1] {
		return 0
	}
	return local - z.atMidnight[day]
}
