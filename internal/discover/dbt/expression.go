package dbt

import (
	"regexp"
	"slices"
	"strings"
)

const (
	quotedName = `"(?:[^"]|"")+"|` + "`[^`]+`"
	textType   = `(?:text|string|n?varchar|character varying)(?:\s*\(\w+\))?`
	anyType    = `\w+(?:\s*\(\d+\))?(?:\s+with(?:out)?\s+time\s+zone)?`
)

var (
	quoted     = whole(quotedName)
	columnName = whole(quotedName + `|[\pL_][\pL\pN_$]*`)
	literal    = whole(`'(?:[^']|'')*'|-?\d+|null|true|false`)
	// wrapper matches brackets, and the calls that join or hash their arguments.
	wrapper = whole(`(?:concat|concat_ws|md5|to_hex)?\s*\((.*)\)`)
	// nullFiller matches a call that gives a constant in place of NULL.
	nullFiller     = whole(`(?:coalesce|ifnull|nvl)\s*\((.*),\s*(?:'[^']*'|-?\d+)\s*\)`)
	textCast       = cast(textType)
	anyCast        = cast(anyType)
	surrogateMacro = whole(`\{\{-?\s*(?:\w+\.)?(?:generate_)?surrogate_key\s*\(\s*\[?(.*?)[\s,]*\]?\s*\)\s*-?\}\}`)
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?is)^(?:` + pattern + `)$`) }

func cast(toType string) *regexp.Regexp {
	return whole(`(?:safe_|try_)?cast\s*\((.+)\s+as\s+` + toType + `\s*\)|(.+)::\s*` + toType)
}

// inside returns what a pattern captures of sql, or "" if it does not match.
func inside(pattern *regexp.Regexp, sql string) string {
	match := pattern.FindStringSubmatch(sql)
	if match == nil {
		return ""
	}
	return strings.TrimSpace(strings.Join(match[1:], ""))
}

// castColumn returns the column that sql names or only casts, or "" if it does more.
func castColumn(sql string) string {
	sql = strings.TrimSpace(sql)
	for _, name := range []string{sql, inside(anyCast, sql)} {
		if columnName.MatchString(name) && !literal.MatchString(name) {
			return unquote(name)
		}
	}
	return ""
}

// columnsOf returns the columns that SQL expressions name or only concatenate. It returns nil if any does more,
// as lower(email) and cast(at as date) do, since their columns would make another key.
func columnsOf(expressions []string) (columns []string) {
	pending := slices.Clone(expressions)
	for len(pending) > 0 {
		sql := strings.TrimSpace(pending[0])
		pending = pending[1:]
		switch {
		case literal.MatchString(sql):
		case columnName.MatchString(sql):
			if !slices.Contains(columns, unquote(sql)) {
				columns = append(columns, unquote(sql))
			}
		default:
			parts := partsOf(sql)
			if parts == nil {
				return nil
			}
			pending = append(parts, pending...)
		}
	}
	return columns
}

// partsOf takes one layer off a concatenation. It returns nil for any other expression.
func partsOf(sql string) []string {
	arguments := inside(surrogateMacro, sql)
	if arguments != "" {
		return jinjaStrings(arguments)
	}
	parts := split(sql)
	if len(parts) > 1 {
		return parts
	}
	filled := inside(nullFiller, sql)
	if filled != "" && len(split(filled)) == 1 {
		return []string{filled}
	}
	for _, pattern := range []*regexp.Regexp{wrapper, textCast} {
		inner := inside(pattern, sql)
		if inner != "" {
			return []string{inner}
		}
	}
	return nil
}

var jinjaString = whole(`\s*(?:'([^']+)'|"([^"]+)")\s*`)

// jinjaStrings returns the text of each item of a list, and "" for an item that is not a string.
func jinjaStrings(items string) (all []string) {
	for _, item := range split(items) {
		all = append(all, inside(jinjaString, item))
	}
	return all
}

// token matches quoted text whole, and else the marks that split cares about.
var token = regexp.MustCompile(`'[^']*'|` + quotedName + `|\|\||[(),]`)

// split cuts sql at each comma and || that is outside quotes and brackets.
func split(sql string) (parts []string) {
	var depth, start int
	for _, at := range token.FindAllStringIndex(sql, -1) {
		switch sql[at[0]:at[1]] {
		case "(":
			depth++
		case ")":
			depth--
		case ",", "||":
			if depth == 0 {
				parts = append(parts, sql[start:at[0]])
				start = at[1]
			}
		}
	}
	return append(parts, sql[start:])
}

func unquote(name string) string {
	if !quoted.MatchString(name) {
		return name
	}
	mark := name[:1]
	return strings.ReplaceAll(name[1:len(name)-1], mark+mark, mark)
}
