package missing

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func (c *comparison) split(key string) []string {
	return sqlgen.SplitKey(key, len(c.ours.Source.Rule.Key))
}

// loose is equal for two keys that may be spellings of one. It never decides that they are.
func (c *comparison) loose(key string) string {
	parts := c.split(key)
	for i, part := range parts {
		parts[i] = loosePart(part)
	}
	return strings.Join(parts, sqlgen.LabelSeparator)
}

var numberForm = regexp.MustCompile(`^[+-]?[0-9]*[.]?[0-9]+([eE][+-]?[0-9]+)?$`)

// loosePart drops spaces, quotes and braces around a part, its letter case, hyphens and leading zeros,
// and the form of a number, a time or a truth value.
func loosePart(part string) string {
	part = strings.TrimFunc(part, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'{}`, r) })
	if micros, isTime := parse.PlainISO([]byte(part), true); isTime {
		return sqlgen.InstantMark + strconv.FormatInt(micros, 10)
	}
	if strings.ContainsAny(part, ".+") && numberForm.MatchString(part) {
		if number, err := strconv.ParseFloat(part, 64); err == nil {
			part = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	// PostgreSQL exports these as t and f.
	if strings.EqualFold(part, "true") || strings.EqualFold(part, "false") {
		part = part[:1]
	}
	if strings.HasPrefix(part, "-") {
		return "-" + strings.TrimLeft(strings.ToLower(part[1:]), "0")
	}
	return strings.TrimLeft(strings.ToLower(strings.ReplaceAll(part, "-", "")), "0")
}

// shape shows how a key is written and not what it is, as findings are saved and posted. Each letter is a or A,
// and each digit 9, but for the zeros that lead a part.
func (c *comparison) shape(key string) string {
	const longest = 48
	return strings.Join(sqlgen.SpellEach(c.split(key), func(part string) string {
		isLeading := true
		shape := []rune(strings.Map(func(r rune) rune {
			isLeading = isLeading && (r == '0' || r == ' ')
			switch {
			case unicode.IsDigit(r) && !isLeading:
				return '9'
			case unicode.IsUpper(r):
				return 'A'
			case unicode.IsLetter(r):
				return 'a'
			}
			return r
		}, part))
		if len(shape) > longest {
			shape = append(shape[:longest], '…')
		}
		return strconv.Quote(string(shape))
	}), ", ")
}
