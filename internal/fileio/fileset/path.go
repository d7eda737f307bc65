package fileset

import (
	"os"
	"regexp"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unreplay/unreplay/internal/ui/words"
)

var (
	// plainPath has nothing that could set a password apart from a user or a host, such as : @ ; or =.
	plainPath = regexp.MustCompile(`^([a-zA-Z]:[/\\])?[\pL\pM\pN _.,+~$%&'()*?\[\]{}/\\-]*$`)
	// partitionPath may also have folders such as day=2026-09-07, which no space or question mark comes with.
	partitionPath = regexp.MustCompile(`^([\pL\pN_.*{}\[\]-]*(=[\pL\pN_.%*{}\[\]-]*)?([/\\]|$))+$`)
)

// IsPath reports whether a source exists, matches something, or is so plainly a path that it can be shown.
func IsPath(source string) bool {
	if _, err := os.Lstat(source); err == nil {
		return true
	}
	folder, rest := splitAtMissing(source)
	if plainPath.MatchString(rest) || (partitionPath.MatchString(rest) && !words.HasSecretSetting(rest)) {
		return true
	}
	matches, _ := doublestar.Glob(os.DirFS(folder), rest) // What is no pattern matches nothing.
	return len(matches) > 0
}

// splitAtMissing divides a path into the deepest folder that exists, and the rest.
func splitAtMissing(path string) (folder, rest string) {
	for end := len(path); end > 0; end-- {
		if !os.IsPathSeparator(path[end-1]) {
			continue
		}
		if _, err := os.Stat(path[:end]); err == nil {
			return path[:end], path[end:]
		}
	}
	return ".", path
}
