// Package postgres is the PostgreSQL engine. All the work runs in the server, and only counts come back.
package postgres

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unreplay/unreplay/internal/fault"
)

// Engine opens PostgreSQL tables. It alone holds the passwords of the addresses that it has admitted.
type Engine struct {
	// secret gives, for an address as it may be shown, the same with its password.
	secret map[string]string
	// lockTimeout, if set, is the statement that limits how long a read waits for a lock.
	lockTimeout string
}

// isAddress reports whether a source is a PostgreSQL URL.
func isAddress(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

// address is a URL in parts, each still percent-encoded. net/url does not take every list of hosts.
type address struct {
	scheme, user, hosts, database string
	parameters                    []string
}

// withoutSecrets splits a URL and drops its passwords. Where an unescaped character in one
// could have put the rest of it elsewhere in the URL, it refuses without repeating any of it.
func withoutSecrets(source string) (address, error) {
	var a address
	a.scheme, source, _ = strings.Cut(source, "://")
	source, query, _ := strings.Cut(source, "?")
	a.hosts, a.database, _ = strings.Cut(source, "/")
	if login, hosts, found := strings.Cut(a.hosts, "@"); found {
		a.user, _, _ = strings.Cut(login, ":")
		a.hosts = hosts
	}
	stray := strings.Contains(source+query, "#") || strings.Contains(a.hosts+a.database, "@")
	afterSecret := false
	for parameter := range strings.SplitSeq(query, "&") {
		encoded, value, paired := strings.Cut(parameter, "=")
		name, _ := url.QueryUnescape(encoded)
		switch {
		case parameter == "":
		case secretName.MatchString(name):
			afterSecret = true
		case !paired || (afterSecret && !usualName.MatchString(name)) || strings.Contains(encoded, "@") ||
			(strings.Contains(value, "@") && name != "user" && name != "host"):
			stray = true
		default:
			a.parameters = append(a.parameters, parameter)
		}
	}
	if stray || secretSetting.MatchString(a.String()) {
		return a, errBadAddress
	}
	return a, nil
}

var (
	secretName = regexp.MustCompile(`(?i)(password|passwd|^pass|pwd|secret|token|_key)$`)
	// secretSetting finds a password that was added in another driver's way, as after a semicolon or a space.
	secretSetting = regexp.MustCompile(`(?i)(password|passwd|pwd)(\s|%20)*(=|%3d)`)
	// usualName tells a parameter from the tail of a password that holds an &.
	usualName = regexp.MustCompile(`^(ssl[a-z_]+|keepalives[a-z_]*|host|port|user|dbname|options|service|passfile|search_path|` +
		`[a-z_]+_(name|timeout|attrs|binding|auth))$`)
)

var errBadAddress = fault.Inputf("the PostgreSQL URL cannot be read; write it as postgres://USER@HOST:PORT/DATABASE, " +
	"and put the password in PGPASSWORD or ~/.pgpass, or percent-encode its @ / ? # & and %%")

func (a address) String() string {
	text := a.scheme + "://"
	if a.user != "" {
		text += a.user + "@"
	}
	text += a.hosts
	if a.database != "" || len(a.parameters) > 0 {
		text += "/" + a.database
	}
	if len(a.parameters) > 0 {
		text += "?" + strings.Join(a.parameters, "&")
	}
	return text
}

// pinned adds the host, port and database that the environment supplied, so that a plan means one database anywhere.
func (a address) pinned(config *pgconn.Config) address {
	has := func(name string) bool {
		return slices.ContainsFunc(a.parameters, func(parameter string) bool { return strings.HasPrefix(parameter, name+"=") })
	}
	hosts := []string{config.Host}
	ports := []string{fmt.Sprint(config.Port)}
	for _, other := range config.Fallbacks {
		if last := len(hosts) - 1; other.Host != hosts[last] || fmt.Sprint(other.Port) != ports[last] {
			hosts = append(hosts, other.Host)
			ports = append(ports, fmt.Sprint(other.Port))
		}
	}
	a.parameters = slices.Clone(a.parameters)
	if (a.hosts == "" || strings.HasPrefix(a.hosts, ":")) && !has("host") {
		a.parameters = append(a.parameters, "host="+url.PathEscape(strings.Join(hosts, ",")))
	}
	if !strings.Contains(a.hosts[strings.LastIndex(a.hosts, "]")+1:], ":") && !has("port") {
		a.parameters = append(a.parameters, "port="+strings.Join(ports, ","))
	}
	if a.database == "" && !has("dbname") {
		a.database = url.PathEscape(config.Database)
		if config.Database == "" {
			a.database = url.PathEscape(config.User)
		}
		a.database = strings.ReplaceAll(a.database, "@", "%40")
	}
	return a
}

// Admit keeps a URL's password, and returns the URL without it. Only that form may be shown, saved or opened.
func (e *Engine) Admit(source string) (string, error) {
	public, err := withoutSecrets(source)
	if err != nil {
		return "", err
	}
	config, err := parseAddress(source, public)
	if err != nil {
		return "", err
	}
	if e.secret == nil {
		e.secret = map[string]string{}
	}
	e.secret[public.String()] = source
	e.secret[public.pinned(config).String()] = source
	return public.String(), nil
}

// parseAddress reads a URL with the PG* variables and .pgpass. The driver's own error may quote the password, so the one that is
// given comes from the URL without it.
func parseAddress(source string, public address) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(source)
	if err == nil {
		return config, nil
	}
	if _, err := pgconn.ParseConfig(public.String()); err != nil && !strings.Contains(err.Error(), "as URL") {
		return nil, fault.As(fault.Input, err)
	}
	return nil, errBadAddress
}
