package iceberg

import (
	"encoding/binary"
	"math"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/internal/convention"
)

// Days is what a file's metrics say of a column of times.
type Days struct {
	// First and Last are UTC's days since 1970, and are far apart if nothing is known.
	First, Last int64
	MayBeNull   bool
}

// DaysOf reads a file's bounds for a field.
func (f *File) DaysOf(field format.NestedField) Days {
	nulls, counted := f.NullValueCounts()[field.ID]
	days := Days{math.MinInt32, math.MaxInt32, !counted || nulls > 0}
	perDay := map[string]int64{"timestamp": 86400e6, "timestamptz": 86400e6, "timestamp_ns": 86400e9,
		"timestamptz_ns": 86400e9}[field.Type.Type()]
	lower, upper := f.LowerBoundValues()[field.ID], f.UpperBoundValues()[field.ID]
	switch {
	case len(lower) == 4 && len(upper) == 4 && (perDay > 0 || field.Type.Type() == "date"):
		days.First, days.Last = int64(int32(binary.LittleEndian.Uint32(lower))), int64(int32(binary.LittleEndian.Uint32(upper)))
	// Writers that import a file in another unit have been known to copy its bounds as they are.
	case len(lower) == 8 && len(upper) == 8 && perDay > 0 && f.Footer != nil && f.Footer.hasOwnUnit(field):
		days.First, days.Last = int64(binary.LittleEndian.Uint64(lower))/perDay-1, int64(binary.LittleEndian.Uint64(upper))/perDay
	}
	return days
}

func (n Node) hasOwnUnit(field format.NestedField) bool {
	place := n.Child(field.ID)
	return place >= 0 && n.Children[place].Stored == storedAs[field.Type.Type()][0]
}

// MayBeSigns reports whether a column may be a change stream's 1 and -1, for all that its name and the metrics show.
func (c *Contents) MayBeSigns(field format.NestedField) bool {
	isNamedSo := convention.IsDiffName(field.Name)
	if name := field.Type.Type(); name != "int" && name != "long" {
		return isNamedSo
	}
	mayRetract, mayAdd := false, false
	for _, file := range c.Data {
		lower, hasLower := wholeNumber(file.LowerBoundValues()[field.ID])
		upper, hasUpper := wholeNumber(file.UpperBoundValues()[field.ID])
		isBounded := hasLower && hasUpper
		if isBounded && (lower < -1 || upper > 1) {
			return false
		}
		nulls, isCounted := file.NullValueCounts()[field.ID]
		isUnknown := !isBounded && (!isCounted || nulls < file.Count())
		mayRetract, mayAdd = mayRetract || isUnknown || lower == -1, mayAdd || isUnknown || upper == 1
	}
	return isNamedSo || (mayRetract && mayAdd)
}

func wholeNumber(bound []byte) (int64, bool) {
	switch len(bound) {
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(bound))), true
	case 8:
		return int64(binary.LittleEndian.Uint64(bound)), true
	}
	return 0, false
}
