package warehouse

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// cells is a column's SQL type and its text in each row. The empty string is NULL.
type cells struct {
	sqlType string
	text    func(row) string
}

// number is a pure function of a row, so that a copy gets its original's values without any row being stored.
type number func(row) int64

func event(r row) int64    { return r.event }
func position(r row) int64 { return r.position }
func happened(r row) int64 { return r.happened }
func landed(r row) int64   { return r.landed }

func (n number) plus(amount int64) number { return func(r row) int64 { return n(r) + amount } }
func (n number) per(size int64) number    { return func(r row) int64 { return n(r) / size } }
func (n number) modulo(size int64) number { return func(r row) int64 { return n(r) % size } }
func (n number) times(size int64) number  { return func(r row) int64 { return n(r) * size } }

// scramble is SplitMix64's finaliser. It is one-to-one, so ids made from distinct numbers never collide.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// draw gives an arbitrary number below limit, the same wherever of is the same.
func (d *draft) draw(of number, limit int) number {
	salt := d.random.Uint64()
	return func(r row) int64 { return int64(scramble(salt+uint64(of(r))) % uint64(limit)) }
}

func fixed(sqlType, text string) cells {
	return cells{sqlType, func(row) string { return text }}
}

func integer(n number) cells {
	return cells{"bigint", func(r row) string { return strconv.FormatInt(n(r), 10) }}
}

func money(cents number) cells {
	return cells{"numeric(12,2)", func(r row) string { return strconv.FormatFloat(float64(cents(r))/100, 'f', 2, 64) }}
}

func boolean(holds func(row) bool) cells {
	return cells{"boolean", func(r row) string { return strconv.FormatBool(holds(r)) }}
}

func word(n number, words string) cells {
	choices := strings.Fields(words)
	return cells{"text", func(r row) string { return choices[n(r)%int64(len(choices))] }}
}

func (c cells) within(prefix, suffix string) cells {
	return cells{"text", func(r row) string { return prefix + c.text(r) + suffix }}
}

func (c cells) as(sqlType string) cells { return cells{sqlType, c.text} }

// unless gives other where the condition holds.
func (c cells) unless(holds func(row) bool, other string) cells {
	return cells{c.sqlType, func(r row) string {
		if holds(r) {
			return other
		}
		return c.text(r)
	}}
}

func (d *draft) oftenNull(c cells) cells {
	third := d.draw(event, 3)
	return c.unless(func(r row) bool { return third(r) == 0 }, "")
}

func (d *draft) token(of number) cells {
	salt := d.random.Uint64()
	return cells{"text", func(r row) string { return strconv.FormatUint(scramble(salt+uint64(of(r))), 36) }}
}

func (d *draft) uuid(of number) cells {
	salt := d.random.Uint64()
	return cells{"text", func(r row) string {
		var bytes [16]byte
		high := scramble(salt + uint64(of(r)))
		binary.BigEndian.PutUint64(bytes[:8], high)
		binary.BigEndian.PutUint64(bytes[8:], scramble(high))
		digits := hex.EncodeToString(bytes[:])
		return digits[:8] + "-" + digits[8:12] + "-4" + digits[13:16] + "-a" + digits[17:20] + "-" + digits[20:]
	}}
}

// id names each value of of, in a style chosen for the column.
func (d *draft) id(prefix string, of number) cells {
	counter := integer(of.plus(int64(d.between(1, 900_000))))
	styles := []cells{
		d.uuid(of), d.uuid(of).as("uuid"), counter, counter, counter.within(prefix+"-", ""), d.token(of).within(prefix+"_", ""),
	}
	return styles[d.random.IntN(len(styles))]
}

func formatted(sqlType, layout string, millis number) cells {
	return cells{sqlType, func(r row) string { return time.UnixMilli(millis(r)).UTC().Format(layout) }}
}

func timestamp(millis number) cells {
	return formatted("timestamptz", "2006-01-02 15:04:05.000+00", millis)
}

func date(millis number) cells { return formatted("date", time.DateOnly, millis) }

// moment writes a time in a style chosen for the column.
func (d *draft) moment(millis number) cells {
	styles := []cells{
		timestamp(millis), timestamp(millis), formatted("timestamp", time.DateTime, millis),
		formatted("text", "2006-01-02T15:04:05.000Z", millis), integer(millis.per(second)), integer(millis),
	}
	return styles[d.random.IntN(len(styles))]
}
