package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
)

// Catalog is a REST catalog.
type Catalog struct {
	Address
	rest
	// root is the address up to /namespaces, and settings what the catalog says of itself and of its storage.
	root     string
	settings map[string]string
	access   objects.Access
}

// Connect reads a catalog's configuration.
func Connect(ctx context.Context, address Address, access objects.Access) (*Catalog, error) {
	client, err := newREST(ctx, address)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Address: address, rest: client, access: access}
	err = c.configure(ctx, address.URL, address.Warehouse, "")
	// The last part of the path may be the protocol's own prefix, which goes after /v1.
	if folder, prefix := path.Split(strings.TrimSuffix(address.URL.Path, "/")); statusOf(err) == http.StatusNotFound && prefix != "" {
		shorter := url.URL{Scheme: address.URL.Scheme, Host: address.URL.Host, Path: folder}
		if c.configure(ctx, shorter, cmp.Or(address.Warehouse, prefix), url.PathEscape(prefix)) == nil {
			err = nil
		}
	}
	switch status := statusOf(err); {
	case err == nil:
		return c, nil
	case status == http.StatusNotFound || status == http.StatusBadRequest:
		return nil, fault.Inputf("cannot use the catalog at %s: %w; give the address that comes before /v1/config, and any ?warehouse=NAME",
			address.URL.String(), err)
	}
	return nil, fmt.Errorf("cannot reach the catalog at %s: %w", address.URL.String(), err)
}

func (c *Catalog) configure(ctx context.Context, base url.URL, warehouse, prefix string) error {
	query := url.Values{}
	if warehouse != "" {
		query.Set("warehouse", warehouse)
	}
	var config struct{ Defaults, Overrides map[string]string }
	if err := c.get(ctx, base.JoinPath("v1/config").String(), query, &config); err != nil {
		return err
	}
	c.settings = map[string]string{}
	maps.Copy(c.settings, config.Defaults)
	maps.Copy(c.settings, config.Overrides)
	// A catalog may name another address for itself, but not one with less protection.
	if moved, err := url.Parse(config.Overrides["uri"]); err == nil && (moved.Scheme == "https" || moved.Scheme == base.Scheme) {
		base, c.login.host = *moved, moved.Host
	}
	c.root = base.JoinPath("v1").String()
	// A prefix comes already escaped.
	if prefix = strings.Trim(cmp.Or(c.settings["prefix"], prefix), "/"); prefix != "" {
		c.root += "/" + prefix
	}
	return nil
}

func (c *Catalog) joinLevels(namespace []string) string {
	separator, _ := url.QueryUnescape(c.settings["namespace-separator"])
	return strings.Join(namespace, cmp.Or(separator, "\x1f"))
}

// escape also spells out a plus, which some catalogs take for a space.
func escape(name string) string { return strings.ReplaceAll(url.PathEscape(name), "+", "%2B") }

func (c *Catalog) tablesURL(namespace []string) string {
	return c.root + "/namespaces/" + escape(c.joinLevels(namespace)) + "/tables"
}

func (c *Catalog) tableURL(name Name) string {
	return c.tablesURL(name.Namespace) + "/" + escape(name.Table)
}

type listing struct {
	Namespaces  [][]string `json:"namespaces"`
	Identifiers []Name     `json:"identifiers"`
	Next        string     `json:"next-page-token"`
}

// list joins every page.
func (c *Catalog) list(ctx context.Context, address string, query url.Values) (all listing, err error) {
	for {
		var page listing
		if err := c.get(ctx, address, query, &page); err != nil {
			return all, err
		}
		all.Namespaces = append(all.Namespaces, page.Namespaces...)
		all.Identifiers = append(all.Identifiers, page.Identifiers...)
		if page.Next == "" {
			return all, nil
		}
		if page.Next == query.Get("pageToken") {
			return all, errors.New("the catalog gives the same page again and again")
		}
		query.Set("pageToken", page.Next)
	}
}

// Listed is a table, or with a Failure a namespace that could not be listed.
type Listed struct {
	Name
	Failure error
}

// Tables lists those of the address's namespace, or of all, at any depth.
func (c *Catalog) Tables(ctx context.Context) ([]Listed, error) {
	tables, err := c.tablesIn(ctx, c.Namespace)
	if statusOf(err) == http.StatusNotFound {
		err = fault.As(fault.Input, err)
	}
	slices.SortFunc(tables, func(a, b Listed) int { return slices.Compare(a.Parts(), b.Parts()) })
	return tables, err
}

func (c *Catalog) tablesIn(ctx context.Context, namespace []string) (tables []Listed, err error) {
	query := url.Values{}
	if len(namespace) > 0 {
		own, err := c.list(ctx, c.tablesURL(namespace), url.Values{})
		if err != nil {
			return nil, fmt.Errorf("cannot list the tables of %s: %w", JoinName(namespace...), err)
		}
		for _, name := range own.Identifiers {
			tables = append(tables, Listed{Name: Name{namespace, name.Table}})
		}
		query.Set("parent", c.joinLevels(namespace))
	}
	inner, err := c.list(ctx, c.root+"/namespaces", query)
	// A catalog with one level of namespaces may reject the question, or answer it with that level.
	isFlat := slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusNotAcceptable}, statusOf(err))
	if err != nil && (len(namespace) == 0 || !isFlat) {
		return tables, fmt.Errorf("cannot list the namespaces of %s: %w", cmp.Or(JoinName(namespace...), "the catalog"), err)
	}
	for _, child := range inner.Namespaces {
		if len(child) <= len(namespace) || !slices.Equal(child[:len(namespace)], namespace) {
			continue
		}
		more, err := c.tablesIn(ctx, child)
		tables = append(tables, more...)
		if err != nil {
			tables = append(tables, Listed{Name{child, "*"}, err})
		}
	}
	return tables, ctx.Err()
}

// Table is a table as it was when it was loaded.
type Table struct {
	*Metadata
	Storage *Storage
	// Name and catalog are unset for a table that was read from its metadata file.
	Name    Name
	catalog *Catalog
}

// HasCatalog reports whether the table can take a commit.
func (t *Table) HasCatalog() bool { return t.catalog != nil }

// Load reads a table's metadata. If there is no such table, its error is one that IsMissing reports.
func (c *Catalog) Load(ctx context.Context, name Name) (*Table, error) {
	var reply struct {
		Metadata    json.RawMessage   `json:"metadata"`
		Config      map[string]string `json:"config"`
		Credentials []credential      `json:"storage-credentials"`
	}
	if err := c.get(ctx, c.tableURL(name), nil, &reply); err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", name, err)
	}
	metadata, err := parseMetadata(reply.Metadata)
	if err != nil {
		return nil, fault.Inputf("the metadata of %s cannot be read: %w", name, err)
	}
	settings := maps.Clone(c.settings)
	maps.Copy(settings, reply.Config)
	return &Table{metadata, &Storage{access: c.access, settings: settings, credentials: reply.Credentials}, name, c}, nil
}

// IsMissing reports that a catalog has no such table.
func IsMissing(err error) bool { return statusOf(err) == http.StatusNotFound }

// reload returns the table as it is now.
func (t *Table) reload(ctx context.Context) (*Table, error) { return t.catalog.Load(ctx, t.Name) }

// ReadTable reads a table as one metadata file has it.
func ReadTable(ctx context.Context, location string, access objects.Access) (*Table, error) {
	storage := &Storage{access: access}
	data, err := storage.Read(ctx, location)
	if err != nil {
		return nil, err
	}
	metadata, err := parseMetadata(data)
	if err != nil {
		return nil, fault.Inputf("%s cannot be read as an Iceberg table's metadata: %w", location, err)
	}
	return &Table{Metadata: metadata, Storage: storage}, nil
}
