// Package loader says what the columns that loaders add to a table mean. It goes by names alone, so its answers
// are a reason to look at the data, and never enough to remove a row.
package loader

import (
	"slices"
	"strings"
)

// Role is what a column means.
type Role int

// The roles. Only Arrival, Delivery and RowID may differ between copies of one event.
const (
	// Unknown is any other column, which is taken to be part of the event.
	Unknown Role = iota
	// Arrival says when the row landed.
	Arrival
	// Delivery names the load or the message that brought the row.
	Delivery
	// RowID is made anew for each row, so it never repeats.
	RowID
	// Event holds the whole event.
	Event
	// ValidFrom starts a version in a history table.
	ValidFrom
	// Position is a place in a change log, or among the rows of one parent.
	Position
	// State is an operation, a deletion, or the end of a version.
	State
)

// MayDiffer reports whether copies of one event may differ in a column of this role.
func (r Role) MayDiffer() bool { return r == Arrival || r == Delivery || r == RowID }

// Table is what is known of one table's columns. Its names are spelled as the table spells them.
type Table struct {
	// Loaders are the tools that wrote it.
	Loaders []string
	// Keys and Times are those tools' columns for an event's own id and time.
	Keys, Times []string
	// MessageKeys identify the message that brought a row.
	MessageKeys [][]string

	// names lists a tool's columns first, the likeliest first.
	names []string
	roles map[string]Role
	// writers names the tool behind each column that has one.
	writers map[string]string
}

// Recognize finds the loaders of a table with these columns.
func Recognize(names []string) Table {
	spelled := map[string]string{}
	for _, name := range slices.Backward(names) {
		spelled[fold(name)] = name
	}
	present := func(wanted []string) (found []string) {
		for _, name := range wanted {
			if spelled[name] != "" {
				found = append(found, spelled[name])
			}
		}
		return found
	}
	allPresent := func(wanted []string) bool { return len(present(wanted)) == len(wanted) }

	t := Table{roles: map[string]Role{}, writers: map[string]string{}}
	for _, tool := range tools {
		if tool.signs != nil && !slices.ContainsFunc(tool.signs, allPresent) {
			continue
		}
		for role := Arrival; role <= State; role++ {
			t.add(tool.name, role, present(tool.columns[role]))
		}
		t.Keys = append(t.Keys, present(tool.keys)...)
		t.Times = append(t.Times, present(tool.times)...)
		if i := slices.IndexFunc(tool.messageKeys, allPresent); i >= 0 {
			t.MessageKeys = append(t.MessageKeys, present(tool.messageKeys[i]))
		}
	}
	for _, name := range names {
		if t.writers[name] == "" {
			t.names = append(t.names, name)
		}
	}
	return t
}

func (t *Table) add(writer string, role Role, names []string) {
	for _, name := range names {
		if t.writers[name] != "" {
			continue
		}
		t.names = append(t.names, name)
		t.roles[name] = role
		t.writers[name] = writer
		if !slices.Contains(t.Loaders, writer) {
			t.Loaders = append(t.Loaders, writer)
		}
	}
}

// Role says what a column means. A path goes by its last member.
func (t Table) Role(name string) Role {
	if role, known := t.roles[name]; known {
		return role
	}
	member := strings.ReplaceAll(lastMember(name), " ", "_")
	for _, usual := range usualNames {
		if usual.name.MatchString(member) {
			return usual.role
		}
	}
	return Unknown
}

// NamesEvent reports a column whose name says that it identifies one event, and not an order or a user that has several.
func (t Table) NamesEvent(name string) bool {
	return slices.Contains(t.Keys, name) || eventIDName.MatchString(fold(name))
}

// IdentifiesMessage reports one of the MessageKeys.
func (t Table) IdentifiesMessage(key []string) bool {
	return slices.ContainsFunc(t.MessageKeys, func(known []string) bool { return slices.Equal(known, key) })
}

// Writer names the tool that writes a column, or is empty if its role rests on a usual name alone.
func (t Table) Writer(name string) string { return t.writers[name] }

// With lists the columns that have one of some roles, the likeliest first.
func (t Table) With(roles ...Role) []string {
	return slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return !slices.Contains(roles, t.Role(name)) })
}

// IsContent reports a column that is surely part of the event: the whole of it, or what a known tool records of its history.
func (t Table) IsContent(name string) bool {
	role := t.Role(name)
	return role == Event || (t.Writer(name) != "" && !role.MayDiffer())
}

// Content lists the columns of which IsContent is true.
func (t Table) Content() []string {
	return slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return !t.IsContent(name) })
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// lastMember is the folded end of a path, or the name of a column.
func lastMember(name string) string { return fold(name[strings.LastIndex(name, ".")+1:]) }
