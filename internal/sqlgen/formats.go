package sqlgen

import "github.com/unreplay/unreplay/internal/spelling"

// These are other names for the formats in spelling.
const (
	FormatISO        = spelling.FormatISO
	FormatYearFirst  = spelling.FormatYearFirst
	FormatMonthName  = spelling.FormatMonthName
	FormatMonthFirst = spelling.FormatMonthFirst
	FormatDayFirst   = spelling.FormatDayFirst
	FormatNumber     = spelling.FormatNumber
)

// These are other names for the lists of formats in spelling.
var (
	TimeFormats    = spelling.TimeFormats
	PrintedFormats = spelling.PrintedFormats
	CompactFormats = spelling.CompactFormats
	EpochFormats   = spelling.EpochFormats
)
