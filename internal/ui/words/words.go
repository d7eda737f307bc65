// Package words spells numbers, durations and lists the same way in every message and report.
package words

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Number spells n with thousands separators.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count spells n with the singular or the plural noun: "1 copy", "2 copies".
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Rows spells a number of rows.
func Rows(n int64) string { return Count(n, "row", "rows") }

// Copies spells a number of copies.
func Copies(n int64) string { return Count(n, "copy", "copies") }

// Days spells a number of days.
func Days(n int) string { return Count(n, "day", "days") }

// Percent spells part as a share of whole. It never rounds some to none, or most to all.
func Percent[N ~int | ~int64 | ~float64](part, whole N) string {
	share := 100 * float64(part) / float64(whole)
	switch {
	case part == 0 || whole == 0:
		return "0%"
	case share < 0.1:
		return "under 0.1%"
	case share > 99.9 && share < 100:
		return "over 99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", share), ".0") + "%"
}

// Bytes spells a size: "1.5 GiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(max(0, n))) }

// Dollars is the price of billed bytes at BigQuery's on-demand list price in the US. Other regions and plans differ.
func Dollars(n int64) float64 { return 6.25 * float64(n) / (1 << 40) }

// Bill spells billed bytes with their price.
func Bill(n int64) string {
	if dollars := Dollars(n); dollars >= 0.01 || n == 0 {
		return fmt.Sprintf("%s (about USD %.2f)", Bytes(n), dollars)
	}
	return Bytes(n) + " (under USD 0.01)"
}

// Duration spells d to the minute: "66 h 1 min".
func Duration(d time.Duration) string {
	minutes := int64(d.Round(time.Minute) / time.Minute)
	switch {
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	}
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}

// Seconds spells a delay, which is none if it is negative.
func Seconds(n int64) string {
	switch {
	case n < 120:
		return fmt.Sprintf("%d s", max(0, n))
	case n > 10*86400:
		return Days(int(n / 86400))
	}
	return Duration(time.Duration(n) * time.Second)
}

// Decimal puts thousands separators into a decimal number of any size.
func Decimal(text string) string {
	firstDigit := strings.Count(text, "-")
	for at := strings.Index(text+".", ".") - 3; at > firstDigit; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Period spells a setting such as a retention: in days if it is a whole number of them.
func Period(d time.Duration) string {
	if day := 24 * time.Hour; d > 0 && d%day == 0 {
		return Days(int(d / day))
	}
	return Duration(d)
}

// List joins items as a sentence does, naming at most limit of them: "a, b and 3 more".
func List(items []string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Capital starts text as a sentence. A first letter that is not ASCII is the user's, and stays as it is.
func Capital(text string) string {
	if text == "" || text[0] >= utf8.RuneSelf {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Minute spells a time to the minute, in its own zone, which it does not name.
func Minute(t time.Time) string { return t.Format("2006-01-02 15:04") }

// NextStep spells a finding's two text fields from its advice and its command's arguments, of which there may be none.
func NextStep(advice string, args []string) (nextStep, command string) {
	command = Command(args...)
	return strings.TrimSpace(advice + " " + command), command
}

// Advice undoes NextStep, for a finding that was saved with its text fields alone.
func Advice(nextStep, command string) string {
	return strings.TrimSpace(strings.TrimSuffix(nextStep, command))
}

// Spaced spells a code such as undated_rows for a sentence.
func Spaced[Code ~string](code Code) string { return strings.ReplaceAll(string(code), "_", " ") }
