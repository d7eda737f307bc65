package sqlgen

import "github.com/unreplay/unreplay/internal/parse"

// These are other names for the formats in spelling.
const (
	FormatISO        = parse.FormatISO
	FormatYearFirst  = parse.FormatYearFirst
	FormatMonthName  = parse.FormatMonthName
	FormatMonthFirst = parse.FormatMonthFirst
	FormatDayFirst   = parse.FormatDayFirst
	FormatNumber     = parse.FormatNumber
)

// These are other names for the lists of formats in spelling.
var (
	TimeFormats    = parse.TimeFormats
	PrintedFormats = parse.PrintedFormats
	CompactFormats = parse.CompactFormats
	EpochFormats   = parse.EpochFormats
)
