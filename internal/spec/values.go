package spec

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func parseDay(text string) (*audit.Date, error) {
	day := new(audit.Date)
	return day, day.UnmarshalText([]byte(text))
}

func parsePeriod(text string) (audit.Range, error) {
	first, last, ok := strings.Cut(text, "..")
	if !ok {
		return audit.Range{}, errors.New("write two days, like 2026-08-01..2026-08-31")
	}
	from, err := parseDay(first)
	if err != nil {
		return audit.Range{}, err
	}
	to, err := parseDay(last)
	if err == nil && *from > *to {
		err = errors.New("its first day is after its last")
	}
	return audit.Range{From: from, To: to}, err
}

func parseDays(text string) (int, error) {
	digits, unit := strings.TrimSuffix(text, "d"), 1
	if weeks, ok := strings.CutSuffix(text, "w"); ok {
		digits, unit = weeks, 7
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || n > convention.LongestRange/unit {
		return 0, errors.New("write whole days or weeks, like 30d or 4w, up to 100 years")
	}
	return n * unit, nil
}

func parseExpiry(text string) (int, error) {
	days, err := parseDays(text)
	if err == nil && days == 0 {
		err = errors.New("write 1d or more, or leave it out to keep the quarantine until dedupe purge")
	}
	return days, err
}

func parseLength(text string) (time.Duration, error) {
	length, _ := time.ParseDuration(text) // What it cannot read is 0.
	if days, err := parseDays(text); err == nil && strings.HasSuffix(text, "d") {
		length = time.Duration(days) * 24 * time.Hour
	}
	if length <= 0 {
		return 0, errors.New("write it like 7d, 36h or 600s")
	}
	return length, nil
}

func parseLengthOrZero(text string) (time.Duration, error) {
	if length, err := time.ParseDuration(text); err == nil && length == 0 {
		return 0, nil
	}
	return parseLength(text)
}

// parseAllowance reads no time at all as a nanosecond, so that 0 still means that none was given.
func parseAllowance(text string) (time.Duration, error) {
	length, err := parseLengthOrZero(text)
	return max(length, time.Nanosecond), err
}

func sizeFrom(least int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		n, err := humanize.ParseBytes(text)
		if err != nil || n > math.MaxInt64 || int64(n) < least {
			return 0, fmt.Errorf("write a size of %s or more, like 4GiB", words.Bytes(least))
		}
		return int64(n), nil
	}
}

// Offsets and abbreviations are left out: engines disagree on their sign, and on their summer time.
var zoneName = regexp.MustCompile(`^(Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Canada)/[\w/+-]+$`)

func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(strings.TrimPrefix(name, "Etc/"), "UTC") {
		return time.UTC, nil
	}
	if zone, err := time.LoadLocation(name); err == nil && zoneName.MatchString(name) {
		return zone, nil
	}
	return nil, fault.Inputf("--tz %q is not known; use UTC or an Area/City name such as America/New_York", name)
}
