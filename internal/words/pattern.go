package words

import (
	"regexp"
	"strings"
)

// Fits reports whether name matches a pattern, in which * stands for any text and letter case is ignored.
func Fits(pattern, name string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	return regexp.MustCompile(`(?is)^` + expression + `$`).MatchString(name)
}
