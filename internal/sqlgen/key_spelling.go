package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/parse"
)

// KeyPart is one column of a key, as one of two sources that are compared has it.
type KeyPart struct {
	Column
	source *Source
}

// KeyParts lists the key's columns. A text file must have been opened to read them as values.
func (s *Source) KeyParts() []KeyPart {
	parts := make([]KeyPart, len(s.Rule.Key))
	for i, name := range s.Rule.Key {
		parts[i] = KeyPart{s.Column(name), s}
	}
	return parts
}

func (p KeyPart) hasType(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(p.baseType(), name) })
}

// IsUUID reports the engine's own type for one.
func (p KeyPart) IsUUID() bool { return p.baseType() == "uuid" }

func (p KeyPart) text() string { return p.source.Dialect.Text(p.Column) }

// IsSpelledLike reports that two parts have one type on one engine, so that equal values have equal text.
func (p KeyPart) IsSpelledLike(other KeyPart) bool {
	return p.Type == other.Type && p.source.Dialect.Folder() == other.source.Dialect.Folder()
}

// IsComparedAsTime reports that the part and the other side's are compared as instants, to the microsecond.
func (p KeyPart) IsComparedAsTime(other KeyPart) bool {
	return (p.Kind == KindTime || other.Kind == KindTime) && !p.IsSpelledLike(other)
}

// stored is the part as a person would look it up: its own text, but for the form of a number.
func (p KeyPart) stored() string {
	switch {
	case p.Kind != KindNumber || p.hasType("int"):
		return p.text()
	case p.hasType("float", "double", "real"):
		whole := p.source.Dialect.Text(Column{Kind: KindNumber, SQL: wholeNumber(p.source.Dialect, p.SQL)})
		return fmt.Sprintf("CASE WHEN %s = FLOOR(%[1]s) AND ABS(%[1]s) < 9e18 THEN %[2]s ELSE %[3]s END", p.SQL, whole, p.text())
	}
	return p.withoutTrailingZeros()
}

// compared spells the part so that one key has one text on both sides. Text is respelled only where the other side's type
// says what it means. Any other likeness is for the user to judge.
func (p KeyPart) compared(other KeyPart) string {
	switch {
	case p.IsComparedAsTime(other):
		return p.asTime()
	case p.Kind == KindText && other.Kind == KindNumber:
		return p.withoutTrailingZeros()
	case p.Kind == KindText && other.IsUUID():
		return p.asUUID()
	}
	return p.stored()
}

// withoutTrailingZeros turns 7.0 into 7, and 7.50 into 7.5.
func (p KeyPart) withoutTrailingZeros() string {
	d := p.source.Dialect
	return fmt.Sprintf("CASE WHEN %s LIKE '%%.%%0' THEN REGEXP_REPLACE(%[1]s, %[2]s, %[3]s) ELSE %[1]s END",
		p.text(), d.Literal(`^(-?[0-9]+)(?:[.]0+|([.][0-9]*[1-9])0+)$`), d.Literal(`\1\2`))
}

// asUUID gives text of a UUID's length the letter case and the hyphens that engines write.
func (p KeyPart) asUUID() string {
	d := p.source.Dialect
	return fmt.Sprintf("CASE LENGTH(%s) WHEN 36 THEN LOWER(%[1]s) WHEN 32 THEN REGEXP_REPLACE(LOWER(%[1]s), %[2]s, %[3]s) ELSE %[1]s END",
		p.text(), d.Literal(`^(.{8})(.{4})(.{4})(.{4})(.{12})$`), d.Literal(`\1-\2-\3-\4-\5`))
}

// asTime gives microseconds after a mark, so that no number equals them. What cannot be read as a time keeps its text.
func (p KeyPart) asTime() string {
	rule, d := p.source.Rule, p.source.Dialect
	format := parse.FormatISO
	switch {
	case p.Name == rule.TimeColumn:
		format = rule.TimeFormat
	case p.Kind != KindText && p.Kind != KindTime:
		return p.stored()
	}
	clock := d.Clock(p.Column, format, rule.TZ)
	micros := d.Text(Column{Kind: KindNumber, SQL: clock.Micros(clock.Moment)})
	return fmt.Sprintf("COALESCE('%s' || %s, %s)", InstantMark, micros, p.text())
}

// InstantMark starts a part that is compared as a time.
const InstantMark = "@"

// In a key of several parts, a bar is always followed by a sign that says what it stands for.
const (
	partSeparator = "|,"
	nullPart      = "|-"
	escapedBar    = "|+"
)

// joinParts makes one text of several, and another text for any others. Unless tellsNull, NULL is the empty string.
func joinParts(parts []string, tellsNull bool) string {
	if len(parts) == 1 {
		return parts[0]
	}
	null := ""
	if tellsNull {
		null = nullPart
	}
	escaped := SpellEach(parts, func(part string) string {
		return fmt.Sprintf("COALESCE(REPLACE(%s, '|', '%s'), '%s')", part, escapedBar, null)
	})
	return "(" + strings.Join(escaped, " || '"+partSeparator+"' || ") + ")"
}

var unescapePart = strings.NewReplacer(escapedBar, "|", nullPart, "")

// SplitKey returns the parts of a key that has so many, as Keys lists it. NULL is the empty string.
func SplitKey(key string, count int) []string {
	if count == 1 {
		return []string{key}
	}
	parts := strings.Split(key, partSeparator)
	for i, part := range parts {
		parts[i] = unescapePart.Replace(part)
	}
	return parts
}
