package words

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Match finds name among names: as spelled or, failing that, as the only one that
// differs just in letter case or surrounding spaces. It returns -1 if there is none.
func Match(name string, names []string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	alike := func(other string) bool { return fold(other) == fold(name) }
	i := slices.IndexFunc(names, alike)
	if i >= 0 && slices.ContainsFunc(names[i+1:], alike) {
		return -1
	}
	return i
}

// Fits reports whether name matches a pattern, in which * stands for any text and letter case is ignored.
func Fits(pattern, name string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	return regexp.MustCompile(`(?is)^` + expression + `$`).MatchString(name)
}

// Nearest returns the one of names that name is most likely a misspelling of.
func Nearest(name string, names []string) (nearest string, found bool) {
	limit := max(2, len(name)/3)
	for _, other := range names {
		distance := levenshtein.ComputeDistance(fold(name), fold(other))
		if distance <= limit && distance < len(name) {
			nearest, found = other, true
			limit = distance - 1
		}
	}
	return nearest, found
}

// Suggest returns a sentence for a name that was not found: the near name, or else what there is.
func Suggest(name string, names []string) string {
	if near, ok := Nearest(name, names); ok {
		return fmt.Sprintf("Did you mean %q?", near)
	}
	if len(names) == 0 {
		return "It has none."
	}
	return "It has " + List(names, 20) + "."
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// LowerASCII folds a name as SQL engines do: only its letters A to Z.
func LowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}
