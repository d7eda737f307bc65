package sqlgen

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// SparkRemoval spells, on one line, a Spark statement that deletes the copies of some days from an Iceberg table.
// Its error says why there can be none.
func (s *Source) SparkRemoval(table []string, days audit.Range) (string, error) {
	if s.Rule.DiffColumn != "" {
		return "", errors.New("a row that returns in a change stream is no copy")
	}
	var keyless, compared, matches, order []string
	for _, name := range s.Rule.Key {
		path := s.sparkPath(name, s.Columns, "")
		if path == "" {
			return "", fmt.Errorf("the key %s is not a plain column or a field of a struct", name)
		}
		keyless = append(keyless, fmt.Sprintf("COALESCE(CAST(t.%s AS STRING), '') = ''", path))
	}
	parts, setAside := s.sparkParts(s.Columns, "", "")
	for _, name := range s.Rule.DeliveryColumns {
		if !slices.ContainsFunc(setAside, func(holder string) bool { return s.Holds(holder, name) }) {
			return "", fmt.Errorf("the delivery column %s is not a column or a field of a struct", name)
		}
	}
	for _, part := range parts {
		compared = append(compared, part("t"))
		matches = append(matches, part("t")+" <=> "+part("s"))
	}
	for _, name := range []string{s.Rule.ArrivalColumn, s.Rule.TimeColumn} {
		if path := s.sparkPath(name, s.Columns, ""); path != "" {
			order = append(order, "t."+path)
		}
	}
	bounds, err := s.sparkBounds(days)
	if err != nil {
		return "", err
	}
	reference := strings.Join(SpellEach(table, sparkQuote), ".")
	return Render(s.Dialect, "spark_removal", struct {
		Table, Keyless, Compared string
		Matches, Order, Bounds   []string
	}{reference, strings.Join(keyless, " AND "), strings.Join(compared, ", "), matches, order, bounds}), nil
}

// sparkPart spells, for a row's alias, a value that copies share.
type sparkPart func(alias string) string

// sparkParts lists what copies share among some columns, or the fields of the struct at a path, and names what it has set aside.
func (s *Source) sparkParts(columns []Column, parent, parentPath string) (parts []sparkPart, setAside []string) {
	for _, column := range columns {
		path := parentPath + "." + sparkQuote(strings.TrimPrefix(column.Name, parent))
		isWithin := func(name string) bool { return strings.HasPrefix(name+".", column.Name+".") }
		fields := s.Dialect.Fields(column)
		switch {
		case slices.Contains(s.Rule.DeliveryColumns, column.Name) && !slices.ContainsFunc(s.Rule.Key, isWithin):
			setAside = append(setAside, column.Name)
		case len(fields) > 0 && slices.ContainsFunc(s.Rule.DeliveryColumns, isWithin):
			inner, innerAside := s.sparkParts(fields, column.Name+".", path)
			parts = append(append(parts, func(alias string) string { return "(" + alias + path + " IS NULL)" }), inner...)
			setAside = append(setAside, innerAside...)
		default:
			parts = append(parts, func(alias string) string { return sparkIdentity(alias+path, column) })
		}
	}
	return parts, setAside
}

func sparkQuote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func isNested(column Column) bool {
	return strings.HasSuffix(column.Type, "]") || strings.HasPrefix(column.Type, "STRUCT") || strings.HasPrefix(column.Type, "MAP")
}

// sparkPath spells a column or a struct's field that holds one value, and otherwise returns "".
func (s *Source) sparkPath(name string, columns []Column, parent string) string {
	for _, column := range columns {
		if column.Name == name && !isNested(column) {
			return sparkQuote(strings.TrimPrefix(name, parent))
		}
	}
	for _, column := range columns {
		if rest := s.sparkPathIn(name, column); rest != "" {
			return sparkQuote(strings.TrimPrefix(column.Name, parent)) + "." + rest
		}
	}
	return ""
}

func (s *Source) sparkPathIn(name string, column Column) string {
	if !strings.HasPrefix(name, column.Name+".") {
		return ""
	}
	return s.sparkPath(name, s.Dialect.Fields(column), column.Name+".")
}

// sparkIdentity is equal only for equal values. Spark takes -0 for 0, cannot group maps, and by default writes times to the millisecond.
func sparkIdentity(name string, column Column) string {
	const exactly = `map('ignoreNullFields', 'false', 'timeZone', 'UTC', ` +
		`'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS G', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS G')`
	switch {
	case isNested(column):
		return fmt.Sprintf("to_json(array(%s), %s)", name, exactly)
	case column.Type == "FLOAT" || column.Type == "DOUBLE":
		return "CAST(" + name + " AS STRING)"
	default:
		return name
	}
}

func (s *Source) sparkBounds(days audit.Range) (bounds []string, err error) {
	if days.IsWhole() {
		return nil, nil
	}
	path := s.sparkPath(s.Rule.TimeColumn, s.Columns, "")
	zone, err := time.LoadLocation(s.Rule.TZ)
	if err != nil || path == "" || s.Column(s.Rule.TimeColumn).Kind != KindTime {
		return nil, errors.New("Spark could read the days of a range in another way; leave the range out") //nolint:staticcheck // It is a name.
	}
	start := func(day audit.Date) string {
		switch s.Column(s.Rule.TimeColumn).Type {
		case "DATE":
			return fmt.Sprintf("DATE '%s'", day)
		case "TIMESTAMP", "TIMESTAMP_NS":
			return fmt.Sprintf("TIMESTAMP_NTZ '%s'", day)
		}
		return fmt.Sprintf("TIMESTAMP '%s'", day.Start(zone).UTC().Format(time.RFC3339))
	}
	if days.From != nil {
		bounds = append(bounds, "t."+path+" >= "+start(*days.From))
	}
	if days.To != nil {
		bounds = append(bounds, "t."+path+" < "+start(*days.To+1))
	}
	return bounds, nil
}
