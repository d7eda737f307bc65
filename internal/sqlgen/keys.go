package sqlgen

import (
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// QuickHasher is a Dialect with a hash that is quicker than MD5, and as fit to tell a billion keys apart.
type QuickHasher interface {
	// QuickHash turns text into a whole number of 60 bits.
	QuickHash(text string) string
}

// RowState is a row's part in a comparison of keys.
type RowState int

// The states, as queries/common/keys.sql numbers them.
const (
	// RowDue is a row whose key the other side should have by now.
	RowDue RowState = iota
	RowTooNew
	RowKeyless
	rowOutside
)

// Buckets is the keys whose hashes end in some numbers of so many bits. Its zero value is every key.
type Buckets struct {
	Bits    int
	Numbers []int64
}

// Keys is a source's keys, spelled and hashed as those of another source are.
type Keys struct {
	*Source
	// ID is equal on both sides for one key. Stored is how this side writes it, and Hashed is the ID's hash.
	ID, Stored, Hashed string

	days Days
	// keyless and tooNew are conditions on a row.
	keyless, tooNew string
}

// KeysAgainst prepares to compare the keys of some days with those of a source whose key has as many parts.
// Rows that are newer than the grace are not yet due.
func (s *Source) KeysAgainst(other *Source, days Days, now time.Time, grace time.Duration) *Keys {
	plain := *s
	plain.StagedText = nil // Its stored hash of the key is of no use here.
	plain.key = nil
	var compared, stored []string
	others := other.KeyParts()
	for i, part := range s.KeyParts() {
		plain.key = append(plain.key, part.Column)
		compared = append(compared, part.compared(others[i]))
		stored = append(stored, part.stored())
	}
	// A text file has one spelling for NULL and the empty string.
	tellsNull := s.StagedText == nil && other.StagedText == nil
	k := &Keys{Source: s, ID: joinParts(compared, tellsNull), Stored: joinParts(stored, tellsNull), days: days}
	k.tooNew = s.newerThan(now, grace)
	k.Hashed = s.Dialect.MD5(k.ID)
	if quick, ok := s.Dialect.(QuickHasher); ok && s.Dialect.Folder() == other.Dialect.Folder() {
		k.Hashed = quick.QuickHash(k.ID)
	}
	k.keyless = plain.Keyless()
	return k
}

// newerThan asks first what is quickest to work out: the stored time's bounds, then the day, and then the time.
func (s *Source) newerThan(now time.Time, grace time.Duration) string {
	if s.clock == nil {
		return "FALSE"
	}
	cutoff := now.Add(-grace)
	day := audit.DateOf(cutoff)
	// A date stands for any time of its day.
	if column := s.Column(s.Rule.TimeColumn); grace > 0 && column.Kind == KindTime && strings.EqualFold(column.Type, "date") {
		return fmt.Sprintf("%s >= %d", s.Day(), day)
	}
	// The zone of now may be two days ahead of the rule's.
	bounds := s.Bounds(Days{{day - 2, LastDay}})
	return fmt.Sprintf("%s AND %s >= %d AND %s > %d", bounds, s.Day(), day-2, s.Micros(s.Moment()), cutoff.UnixMicro())
}

// keyQuery is what the templates are given.
type keyQuery struct {
	*Keys
	read    Days
	buckets Buckets
	// Modulus is how many buckets to make.
	Modulus int64
}

func (q keyQuery) Keyless() string { return q.keyless }

// Filter seeks undated rows only in the partitions that the days need, unless every day is read.
func (q keyQuery) Filter() string {
	return q.filter(Window{Days: q.read, Partitions: q.partitionsOf(q.read.Dated())})
}

// UndatedFilter is empty if the undated rows are read anyway. It keeps to the partitions that are.
func (q keyQuery) UndatedFilter() string {
	if q.read.Contains(Undated) {
		return ""
	}
	return q.filter(Window{Days: UndatedDays(), Partitions: q.partitionsOf(q.read)})
}

// State is the RowState of a row that is read.
func (q keyQuery) State() string {
	outside := ""
	if len(q.read.Without(q.days)) > 0 {
		outside = fmt.Sprintf(" WHEN NOT (%s) THEN %d", q.days.holds(q.Day(), q.Day()), rowOutside)
	}
	return fmt.Sprintf("CASE WHEN %s THEN %d%s WHEN %s THEN %d ELSE %d END", q.keyless, RowKeyless, outside, q.tooNew, RowTooNew, RowDue)
}

func (q keyQuery) InBuckets() string {
	if q.buckets.Bits == 0 || len(q.buckets.Numbers) == 1<<q.buckets.Bits {
		return "TRUE"
	}
	numbers := SpellEach(q.buckets.Numbers, func(number int64) string { return strconv.FormatInt(number, 10) })
	list := Render(q.Dialect, "many_numbers", strings.Join(numbers, ","))
	return fmt.Sprintf("MOD(%s, %d) IN %s", q.Hashed, int64(1)<<q.buckets.Bits, list)
}

// Survey counts the rows of each day, and digests the keys that are due in buckets of so many bits.
func (k *Keys) Survey(bits int) string {
	return Render(k.Dialect, "key_survey", keyQuery{Keys: k, read: k.days, Modulus: 1 << bits})
}

// Digests divides some buckets into finer ones, and digests those.
func (k *Keys) Digests(within Buckets, bits int) string {
	return Render(k.Dialect, "key_digests", keyQuery{Keys: k, read: k.days, buckets: within, Modulus: 1 << bits})
}

// List gives each key of some buckets that has a row on the days, and says whether it is due.
func (k *Keys) List(read Days, within Buckets) string {
	return Render(k.Dialect, "key_list", keyQuery{Keys: k, read: read, buckets: within})
}

// Search is like List, but gives only the keys, and its buckets are those of HashOf.
func (k *Keys) Search(read Days, within Buckets) string {
	portable := *k
	portable.Hashed = k.Dialect.MD5(k.ID)
	return Render(k.Dialect, "key_search", keyQuery{Keys: &portable, read: read, buckets: within})
}

// HashOf is what Dialect.MD5 gives.
func HashOf(key string) int64 {
	sum := md5.Sum([]byte(key))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 4)
}
