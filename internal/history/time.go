package history

import (
	"strconv"
	"strings"
	"time"
)

// ParseTime reads an ISO 8601 time or day, or seconds or milliseconds since 1970. With no zone of its own it is in zone.
func ParseTime(text string, zone *time.Location) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	// As seconds the bounds are the years 1973 and 5138, so the two units cannot be confused.
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 1e8 && number < 1e14 {
		if number < 1e11 {
			number *= 1000
		}
		return time.UnixMilli(int64(number)), true
	}
	text = strings.NewReplacer(" UTC", "Z", " +", "+", " -", "-", " ", "T").Replace(text)
	for _, clock := range []string{"T15:04:05", "T15:04", ""} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.ParseInLocation(time.DateOnly+clock+offset, text, zone); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}
