// Package clickhouse is the ClickHouse engine. All the work runs in the server, and only counts come back.
package clickhouse

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/unreplay/unreplay/internal/fault"
)

const (
	scheme           = "clickhouse://"
	passwordVariable = "CLICKHOUSE_PASSWORD"
	form             = "clickhouse://USER@HOST:PORT/DATABASE, with the password in " + passwordVariable
	// forever is longer than any statement runs.
	forever = 365 * 24 * time.Hour
)

// Engine opens ClickHouse tables. It alone holds the passwords of the addresses that it has admitted.
type Engine struct {
	passwords map[string]string
}

// errBadAddress repeats none of the URL, as an unescaped character in a password can put the rest of that anywhere.
var errBadAddress = fault.Inputf("the ClickHouse URL cannot be read; write it as %s, or percent-encode the password's @ / ? # & and %%. "+
	"Its only parameters are protocol=native or http, secure=true or false, and ca_file=PATH", form)

// address is a URL with no password.
type address struct{ *url.URL }

// readAddress splits a URL from its password.
func readAddress(source string) (a address, password string, err error) {
	parsed, err := url.Parse(source)
	if err != nil || parsed.Hostname() == "" || strings.Contains(source, "#") || strings.ContainsAny(parsed.Path, "@;= ") {
		return a, "", errBadAddress
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	if err != nil || strings.Count(parsed.Path, "/") > 1 {
		return a, "", errBadAddress
	}
	password, _ = parsed.User.Password()
	password = cmp.Or(query.Get("password"), password)
	query.Del("password")
	allowed := map[string][]string{"protocol": {"native", "http"}, "secure": {"true", "false"}}
	for name, values := range query {
		if len(values) > 1 || (name != "ca_file" && !slices.Contains(allowed[name], values[0])) {
			return a, "", errBadAddress
		}
	}
	if user := parsed.User.Username(); user != "" {
		parsed.User = url.User(user)
	} else {
		parsed.User = nil
	}
	parsed.RawQuery = strings.ReplaceAll(query.Encode(), "%2F", "/")
	return address{parsed}, password, nil
}

// Admit implements engine.SecretKeeper.
func (e *Engine) Admit(source string) (string, error) {
	a, password, err := readAddress(source)
	if err != nil {
		return "", err
	}
	if e.passwords == nil {
		e.passwords = map[string]string{}
	}
	if password != "" {
		e.passwords[a.login()] = password
	}
	return a.String(), nil
}

func (a address) login() string { return a.User.Username() + "@" + a.Host }

func (a address) database() string { return strings.TrimPrefix(a.Path, "/") }

// Unless the URL says otherwise, the server's usual ports tell the protocol and whether it has TLS.
func (a address) isHTTP() bool {
	protocol := a.Query().Get("protocol")
	return protocol == "http" || (protocol == "" && (a.Port() == "8123" || a.Port() == "8443"))
}

func (a address) isSecure() bool {
	secure := a.Query().Get("secure")
	return secure == "true" || (secure == "" && (a.Port() == "9440" || a.Port() == "8443" || a.Query().Has("ca_file")))
}

func (a address) port() string {
	switch {
	case a.Port() != "":
		return a.Port()
	case a.isHTTP() && a.isSecure():
		return "8443"
	case a.isHTTP():
		return "8123"
	case a.isSecure():
		return "9440"
	}
	return "9000"
}

// pinned means the same from any folder.
func (a address) pinned() string {
	pinned, query := *a.URL, a.Query()
	if path, err := filepath.Abs(query.Get("ca_file")); err == nil && query.Has("ca_file") {
		query.Set("ca_file", path)
		pinned.RawQuery = strings.ReplaceAll(query.Encode(), "%2F", "/")
	}
	return pinned.String()
}

// options asks for one connection that lasts, as a script's temporary tables live in it.
func (e *Engine) options(a address) (ch.Options, error) {
	options := ch.Options{
		Addr: []string{net.JoinHostPort(a.Hostname(), a.port())},
		Auth: ch.Auth{
			Database: a.database(), Username: cmp.Or(a.User.Username(), "default"),
			Password: cmp.Or(e.passwords[a.login()], os.Getenv(passwordVariable)),
		},
		DialTimeout: 15 * time.Second, ReadTimeout: forever, ConnMaxLifetime: forever, MaxOpenConns: 1, MaxIdleConns: 1,
	}
	if a.isHTTP() {
		options.Protocol = ch.HTTP
		options.TransportFunc = func(transport *http.Transport) (http.RoundTripper, error) { return withoutTimeLimit{transport}, nil }
	}
	if !a.isSecure() {
		return options, nil
	}
	options.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	path := a.Query().Get("ca_file")
	if path == "" {
		return options, nil
	}
	certificates, err := os.ReadFile(path)
	if err != nil {
		return options, fault.Reading(path, err)
	}
	options.TLS.RootCAs = x509.NewCertPool()
	if !options.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return options, fault.Inputf("%s holds no certificate in PEM form", path)
	}
	return options, nil
}

// withoutTimeLimit drops the setting that the client adds to its greeting, and that a read-only user may not change.
type withoutTimeLimit struct{ *http.Transport }

func (w withoutTimeLimit) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	query := request.URL.Query()
	query.Del("max_execution_time")
	request.URL.RawQuery = query.Encode()
	return w.Transport.RoundTrip(request)
}
