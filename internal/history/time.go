package history

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/spelling"
)

// ParseTime reads a time that can mean only one thing: ISO 8601, a date with a month's name, or a count since 1970.
// With no zone of its own it is in zone.
func ParseTime(text string, zone *time.Location) (time.Time, bool) {
	text = spelling.PrintedToISO(strings.TrimSpace(text))
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		// The bounds are the years 1973 and 2200, so neither two units nor 20260907031400 can be confused.
		for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1000 {
			if seconds := number / perSecond; seconds >= 1e8 && seconds < 7.258e9 {
				return time.UnixMicro(int64(math.Round(seconds * 1e6))), true
			}
		}
		return time.Time{}, false
	}
	if t, ok := spelling.YearFirst.Parse(text, zone); ok {
		return t, true
	}
	return spelling.MonthName.Parse(text, zone)
}
