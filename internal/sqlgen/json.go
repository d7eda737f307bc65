package sqlgen

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

// Document is a column as an engine reads the JSON in it. None of its expressions can fail, whatever a row holds.
type Document struct {
	// Text is the column's text, and IsValid is true where that is JSON.
	Text, IsValid string
	// Member is the text of a nested member, with a string's quotes and escapes undone.
	// It is NULL where the member is absent or null, and where the text is not JSON.
	Member func(names []string) string
}

// deepestJSON is how many levels of brackets BalancedJSON follows.
const deepestJSON = 16

// JSONString matches a string of valid JSON. It and BalancedJSON mean the same to RE2 and to PostgreSQL.
const JSONString = `"(?:[^"\\]|\\.)*"`

// BalancedJSON matches a stretch of JSON that closes each string and bracket that it opens.
func BalancedJSON() string {
	const flat = `(?:[^][{}"]|` + JSONString
	return strings.Repeat(flat+`|[[{]`, deepestJSON) + flat + `)*` + strings.Repeat(`[]}])*`, deepestJSON)
}

// without cuts members out of the text, and leaves every other byte. The engines' own functions would write the
// JSON anew, and so round long numbers or drop repeated members. Text in which a member is not found stays whole.
func (doc Document) without(d Dialect, members []Path) string {
	cut := doc.Text
	for _, member := range members {
		cut = fmt.Sprintf("REGEXP_REPLACE(%s, %s, %s)", cut, d.Literal(memberPattern(member.steps)), d.Literal(`\1\2`))
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", doc.IsValid, cut, doc.Text)
}

// memberPattern matches JSON up to the end of a nested member. Its two groups are all but the member and one comma.
func memberPattern(names []string) string {
	balanced := BalancedJSON()
	last := len(names) - 1
	opening := `\s*\{`
	for _, name := range names[:last] {
		opening += balanced + namePattern(name) + `\{`
	}
	member := namePattern(names[last]) + `(?:` + JSONString + `|[[{]` + balanced + `[]}]|[^][{}",\s]+)`
	return `^(` + opening + `\s*)(?:(` + balanced + `),\s*` + member + `|` + member + `\s*,?\s*)`
}

var (
	unusualLetter = regexp.MustCompile(`[^\w -]`)
	shortEscapes  = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	eitherCase    = strings.NewReplacer("a", "[aA]", "b", "[bB]", "c", "[cC]", "d", "[dD]", "e", "[eE]", "f", "[fF]")
)

// namePattern matches a member's name and its colon. Some writers spell an unusual letter by its number.
func namePattern(name string) string {
	spelled := unusualLetter.ReplaceAllStringFunc(name, func(letter string) string {
		numbered := ""
		for _, unit := range utf16.Encode([]rune(letter)) {
			numbered += `\\u` + eitherCase.Replace(fmt.Sprintf("%04x", unit))
		}
		return "(?:" + regexp.QuoteMeta(shortEscapes.Replace(letter)) + "|" + numbered + ")"
	})
	return `"` + spelled + `"\s*:\s*`
}
