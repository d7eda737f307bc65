package cmd

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/words"
)

// A source that is not understood is never repeated, as there is no telling where in it a password is.

const notShown = "(not shown)"

var (
	scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+]+)://`)
	// plainPath has nothing that could set a password apart from a user or a host, such as : @ ; or =.
	plainPath = regexp.MustCompile(`^([a-zA-Z]:[/\\])?[\pL\pM\pN _.,+~$%&'()*?\[\]{}/\\-]*$`)
	// partitionPath may also have folders such as day=2026-09-07, which no space or question mark comes with.
	partitionPath = regexp.MustCompile(`^([\pL\pN_.*{}\[\]-]*(=[\pL\pN_.%*{}\[\]-]*)?([/\\]|$))+$`)
	login         = regexp.MustCompile(`:[^/][^?]*@`)
	secretSetting = regexp.MustCompile(`(?i)(pass(word|wd)?|pwd|secret|token|sig(nature)?|(access|account|api|secret)_?key)\s*=`)
)

// isUnderstood reports whether a source may be shown and saved. A PostgreSQL URL must have been through admit.
func isUnderstood(source string) bool {
	if postgres.IsAddress(source) {
		return true
	}
	if isBigQuery(source) {
		_, err := bigquery.ParseName(source)
		return err == nil && !strings.Contains(source, "=")
	}
	if _, err := os.Lstat(source); err == nil {
		return true
	}
	if scheme.MatchString(source) {
		return false
	}
	folder, rest := splitAtMissing(source)
	if plainPath.MatchString(rest) || (partitionPath.MatchString(rest) && !secretSetting.MatchString(rest)) {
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

// shownSource is the source, or what stands for one that is not understood.
func shownSource(source string) string {
	if isUnderstood(source) {
		return source
	}
	return notShown
}

// unknownSource says what a source looks like and how to write it. It repeats nothing but a scheme.
func unknownSource(source string) error {
	const (
		kinds   = "give a bq:// table, a postgres:// URL, a DuckDB database, or CSV, JSON or Parquet files"
		withURL = "for PostgreSQL write postgres://USER@HOST:PORT/DATABASE, with the password in PGPASSWORD or ~/.pgpass"
	)
	_, rest := splitAtMissing(source)
	name := ""
	if match := scheme.FindStringSubmatch(source); match != nil {
		name = match[1]
	}
	var advice string
	switch lower := strings.ToLower(rest); {
	case strings.Trim(rest, "\"'`“”‘’ \t\r\n\uFEFF") != rest && !isBigQuery(source):
		advice = "has a quote or a space at its start or end; remove that, also from any variable that it comes from"
	case strings.HasPrefix(lower, "jdbc:"):
		advice = "looks like a JDBC URL; " + withURL
	case name != "" && strings.HasPrefix(lower, "postgres"):
		advice = "starts with " + name + "://; start it with postgres://, in lower case and with no driver's name"
	case strings.EqualFold(name+"://", bigquery.Scheme):
		advice = "is not the name of a table; write a BigQuery table as bq://project.dataset.table"
	case name != "":
		return fault.Inputf("%s:// sources are not supported; %s", name, kinds)
	case secretSetting.MatchString(rest) || strings.Contains(lower, "host=") || strings.Contains(lower, "server="):
		advice = "looks like a list of connection settings; " + withURL
	case strings.Contains(rest, "@"):
		advice = "is no file that exists, and looks like a login with no scheme; " + withURL
	default:
		advice = "is no file or folder that exists, and matches none; check the path, or " + kinds
	}
	return fault.Inputf("the source, which is not shown as it may hold a password, %s", advice)
}

// withoutSecretArguments takes out of a message each argument that looks as if it held a secret, as when a source is
// given in the place of a command or a plan. Only the whole argument is sure to cover a password with a space or a quote.
func withoutSecretArguments(message string, args []string) string {
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if words.Scrub(arg) == arg && !login.MatchString(arg) && !secretSetting.MatchString(arg) {
			continue
		}
		if _, err := os.Lstat(arg); err == nil {
			continue
		}
		for _, spelling := range []string{strconv.Quote(arg), arg} {
			message = strings.ReplaceAll(message, spelling, notShown)
			message = strings.ReplaceAll(message, strings.Join(strings.Fields(spelling), " "), notShown)
		}
	}
	return message
}
