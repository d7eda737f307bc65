package parse

import "time"

const dayMicros = 24 * 3600 * 1e6

// monthStarts has the first day of each month from January 1900 to January 3000, counted from 1970. It spares each time the calendar.
var monthStarts = func() (days [1100*12 + 1]int32) {
	for i := range days {
		days[i] = int32(time.Date(1900, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC).UnixMicro() / dayMicros)
	}
	return days
}()

// PlainISO reads the commonest spellings of an ISO time as microseconds since 1970, exactly as DuckDB does, and
// leaves every other to SQL. They are 2026-09-07, with perhaps T10:00:00, a fraction, and Z, UTC or an offset.
// A time with no zone is read only if that means UTC.
func PlainISO(text []byte, inUTC bool) (micros int64, ok bool) {
	if len(text) < len("2026-09-07") || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	century := pair(text)
	year := pair(text[2:])
	month := pair(text[5:])
	day := pair(text[8:])
	if century < 19 || century > 29 || year > 99 || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	months := 12*(100*(century-19)+year) + month - 1
	date := monthStarts[months] + int32(day-1)
	if date >= monthStarts[months+1] {
		return 0, false
	}
	midnight := int64(date) * dayMicros
	text = text[len("2026-09-07"):]
	if len(text) == 0 {
		return midnight, inUTC
	}
	micros, zone, ok := plainTimeOfDay(text)
	if !ok {
		return 0, false
	}
	minutes, ok := plainOffset(zone, inUTC)
	return midnight + micros - int64(minutes)*60e6, ok
}

// digitWorth is the microseconds that a digit stands for, by its place after the point.
var digitWorth = [...]int64{1: 1e5, 1e4, 1e3, 100, 10, 1}

// plainTimeOfDay drops the digits beyond microseconds.
func plainTimeOfDay(text []byte) (micros int64, rest []byte, ok bool) {
	if len(text) < len("T10:00:00") || (text[0] != 'T' && text[0] != ' ') || text[3] != ':' || text[6] != ':' {
		return 0, nil, false
	}
	hour, minute, second := pair(text[1:]), pair(text[4:]), pair(text[7:])
	micros = int64(3600*hour+60*minute+second) * 1e6
	rest = text[len("T10:00:00"):]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		end := 1
		for ; end < len(rest) && isDigit(rest[end]); end++ {
			if end < len(digitWorth) {
				micros += digitWorth[end] * int64(rest[end]-'0')
			}
		}
		rest = rest[end:]
	}
	return micros, rest, hour < 24 && minute < 60 && second < 60
}

func plainOffset(text []byte, inUTC bool) (minutes int, ok bool) {
	switch string(text) {
	case "":
		return 0, inUTC
	case "Z", " UTC":
		return 0, true
	}
	switch {
	case len(text) == len("+02"):
	case len(text) == len("+0230") || (len(text) == len("+02:30") && text[3] == ':'):
		minutes = pair(text[len(text)-2:])
	default:
		return 0, false
	}
	hours := pair(text[1:])
	ok = hours < 16 && minutes < 60
	if text[0] == '-' {
		return -60*hours - minutes, ok
	}
	return 60*hours + minutes, ok && text[0] == '+'
}

// pair reads two digits. Anything else gives 100.
func pair(text []byte) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return 100
	}
	return 10*int(text[0]-'0') + int(text[1]-'0')
}

func isDigit(b byte) bool { return b-'0' <= 9 }
