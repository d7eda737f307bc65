package iceberg

import (
	"encoding/csv"
	"net/url"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
)

// Address is where a REST catalog is. It holds no secret.
type Address struct {
	// URL is what comes before /v1.
	URL       url.URL
	Warehouse string
	// Namespace, if set, is the only one that is listed, with those inside it, and holds the tables that are named without one.
	Namespace []string
}

// ParseAddress reads a source. Its errors repeat none of it, as it may hold a secret.
func ParseAddress(source string) (Address, error) {
	const form = "write iceberg+https://HOST/PATH, and if need be ?warehouse=NAME&namespace=NAME"
	parsed, err := url.Parse(strings.TrimPrefix(source, convention.IcebergScheme))
	if err != nil || parsed.Host == "" || parsed.Fragment != "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return Address{}, fault.Inputf("the catalog's address cannot be read; %s", form)
	}
	settings, err := url.ParseQuery(parsed.RawQuery)
	address := Address{Warehouse: settings.Get("warehouse")}
	namespace := settings.Get("namespace")
	settings.Del("warehouse")
	settings.Del("namespace")
	if err != nil || parsed.User != nil || len(settings) > 0 || strings.Contains(parsed.Path, "@") {
		return Address{}, fault.Inputf("the catalog's address takes no login or other setting; %s. %s", form, LoginAdvice)
	}
	if namespace != "" {
		if address.Namespace = splitName(namespace); address.Namespace == nil {
			return Address{}, fault.Inputf("the namespace in the catalog's address cannot be read; %s", nameForm)
		}
	}
	parsed.RawQuery = ""
	address.URL = *parsed
	return address, nil
}

// Name is a table's name in its catalog.
type Name struct {
	Namespace []string `json:"namespace"`
	Table     string   `json:"name"`
}

const nameForm = "put dots between the parts, and double quotes around a part that has a dot"

// Name reads what --table gives.
func (a Address) Name(text string) (Name, error) {
	parts := splitName(text)
	if len(parts) == 1 {
		parts = append(slices.Clone(a.Namespace), parts...)
	}
	if len(parts) < 2 {
		return Name{}, fault.Inputf("--table %q is not NAMESPACE.TABLE; %s", text, nameForm)
	}
	return Name{parts[:len(parts)-1], parts[len(parts)-1]}, nil
}

// splitName returns nil for text that is no name.
func splitName(text string) []string {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = '.'
	records, err := reader.ReadAll()
	if err != nil || len(records) != 1 || slices.Contains(records[0], "") {
		return nil
	}
	return records[0]
}

// JoinName spells the parts of a name so that Address.Name reads them back.
func JoinName(parts ...string) string {
	spelled := slices.Clone(parts)
	for i, part := range parts {
		if strings.ContainsAny(part, ".\"\r\n") {
			spelled[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
	}
	return strings.Join(spelled, ".")
}

// Parts is the namespace's levels, and then the table.
func (n Name) Parts() []string { return append(slices.Clone(n.Namespace), n.Table) }

func (n Name) String() string { return JoinName(n.Parts()...) }
