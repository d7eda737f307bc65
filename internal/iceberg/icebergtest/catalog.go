// Package icebergtest is a stand-in for an Iceberg REST catalog, with its warehouse in a local folder, and a writer of tables.
// It shares no code with package iceberg. It takes enough of the protocol for pyiceberg and Spark.
package icebergtest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Object is a JSON object.
type Object = map[string]any

// The only prefix, warehouse and client of the catalog.
const (
	Prefix     = "lake"
	Credential = "client:the-client-secret"
	Token      = "the-bearer-token"
)

// Interceptor is given each commit that comes over HTTP. apply makes it if it can, and returns the status that it is due.
// The interceptor returns the status to send, or 0 to cut the connection.
type Interceptor func(apply func() int) int

// Catalog runs until its test ends.
type Catalog struct {
	URL, Folder string
	// NeedsToken has it turn away a request without Token.
	NeedsToken  atomic.Bool
	interceptor atomic.Pointer[Interceptor]

	mutex sync.Mutex
	// The parts of a name are joined by the protocol's separator.
	namespaces map[string]bool
	tables     map[string]*table
}

const separator = "\x1f"

// Start starts an empty catalog.
func Start(t testing.TB) *Catalog {
	c := &Catalog{Folder: t.TempDir(), namespaces: map[string]bool{}, tables: map[string]*table{}}
	routes := http.NewServeMux()
	const namespaces = "/v1/" + Prefix + "/namespaces"
	const tables = namespaces + "/{namespace}/tables"
	for pattern, handle := range map[string]func(*http.Request, Object) (int, any){
		"GET /v1/config": func(*http.Request, Object) (int, any) {
			return http.StatusOK, Object{"defaults": Object{}, "overrides": Object{"prefix": Prefix}}
		},
		"GET " + namespaces: c.listNamespaces, "POST " + namespaces: c.createNamespace, "GET " + namespaces + "/{namespace}": c.loadNamespace,
		"GET " + tables: c.listTables, "POST " + tables: c.createTable,
		"GET " + tables + "/{table}": c.loadTable, "POST " + tables + "/{table}": c.commitTable,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { c.serve(w, r, handle) })
	}
	routes.HandleFunc("POST /v1/oauth/tokens", grantToken)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

// Source is the catalog as the program is given it.
func (c *Catalog) Source() string { return "iceberg+" + c.URL }

// Intercept replaces the interceptor, which may be nil.
func (c *Catalog) Intercept(interceptor Interceptor) { c.interceptor.Store(&interceptor) }

func grantToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if given := r.FormValue("client_id") + ":" + r.FormValue("client_secret"); given != Credential {
		w.WriteHeader(http.StatusUnauthorized)
		_ = json.NewEncoder(w).Encode(Object{"error": "invalid_client", "error_description": "unknown: " + given})
		return
	}
	_ = json.NewEncoder(w).Encode(Object{"access_token": Token, "token_type": "bearer", "expires_in": 3600})
}

func (c *Catalog) serve(w http.ResponseWriter, r *http.Request, handle func(*http.Request, Object) (int, any)) {
	body, _ := io.ReadAll(r.Body) // A request that was cut off is no JSON.
	status, reply := http.StatusUnauthorized, any("unknown token: "+r.Header.Get("Authorization"))
	if !c.NeedsToken.Load() || r.Header.Get("Authorization") == "Bearer "+Token {
		status, reply = handle(r, decode(body))
	}
	if status == 0 {
		panic(http.ErrAbortHandler)
	}
	if status >= http.StatusBadRequest {
		kinds := map[int]string{http.StatusNotFound: "NoSuchTableException", http.StatusConflict: "CommitFailedException"}
		reply = Object{"error": Object{"message": reply, "type": kinds[status], "code": status}}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // The client may have been killed.
}

// decode keeps long numbers whole.
func decode(data []byte) (object Object) {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	_ = decoder.Decode(&object) // A read has no body.
	return object
}

// page gives two of the names directly within a parent at a time.
func page(r *http.Request, all []string, parent, member string, spell func(parts []string) any) (int, any) {
	items := []any{}
	for _, name := range all {
		if parts := strings.Split(name, separator); strings.Join(parts[:len(parts)-1], separator) == parent {
			items = append(items, spell(parts))
		}
	}
	first, _ := strconv.Atoi(r.FormValue("pageToken")) // The first page has none.
	reply := Object{member: items[first:min(first+2, len(items))]}
	if first+2 < len(items) {
		reply["next-page-token"] = strconv.Itoa(first + 2)
	}
	return http.StatusOK, reply
}

func (c *Catalog) listNamespaces(r *http.Request, _ Object) (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return page(r, slices.Sorted(maps.Keys(c.namespaces)), r.FormValue("parent"), "namespaces", func(parts []string) any { return parts })
}

func (c *Catalog) listTables(r *http.Request, _ Object) (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.namespaces[r.PathValue("namespace")] {
		return http.StatusNotFound, "no such namespace"
	}
	return page(r, slices.Sorted(maps.Keys(c.tables)), r.PathValue("namespace"), "identifiers", func(parts []string) any {
		return Object{"namespace": parts[:len(parts)-1], "name": parts[len(parts)-1]}
	})
}

func (c *Catalog) createNamespace(_ *http.Request, body Object) (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var parts []string
	for _, part := range body["namespace"].([]any) {
		parts = append(parts, part.(string))
	}
	c.namespaces[strings.Join(parts, separator)] = true
	return http.StatusOK, body
}

func (c *Catalog) loadNamespace(r *http.Request, _ Object) (int, any) {
	return http.StatusOK, Object{"namespace": strings.Split(r.PathValue("namespace"), separator), "properties": Object{}}
}

func (c *Catalog) createTable(r *http.Request, body Object) (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return http.StatusOK, c.create(append(strings.Split(r.PathValue("namespace"), separator), body["name"].(string)), body).reply()
}

func (c *Catalog) loadTable(r *http.Request, _ Object) (int, any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if found := c.tables[r.PathValue("namespace")+separator+r.PathValue("table")]; found != nil {
		return http.StatusOK, found.reply()
	}
	return http.StatusNotFound, "no such table"
}

func (c *Catalog) commitTable(r *http.Request, body Object) (int, any) {
	var reply any = "the interceptor answered"
	apply := func() int {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		found := c.tables[r.PathValue("namespace")+separator+r.PathValue("table")]
		status, problem := found.commit(body)
		if reply = problem; status == http.StatusOK {
			reply = found.reply()
		}
		return status
	}
	if interceptor := c.interceptor.Load(); interceptor != nil && *interceptor != nil {
		status := (*interceptor)(apply)
		return status, reply
	}
	status := apply()
	return status, reply
}
