package textfile

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/canonjson"
)

// lift gives a column of its own to each member within value that is named by a dotted path. It returns
// value less the delivery members. The others stay in it too, so that where they stood is still compared.
func (m *rowMaker) lift(path string, value []byte) []byte {
	t := m.table
	if value[0] != '{' || !slices.ContainsFunc(t.paths, func(wanted string) bool { return strings.HasPrefix(wanted, path+".") }) {
		return value
	}
	var kept []canonjson.Member
	for _, member := range canonjson.Members(nil, value) {
		inner := path + "." + string(canonjson.Text(member.Name))
		if member.Value = m.lift(inner, member.Value); slices.Contains(t.paths, inner) {
			m.row.setJSON(m.column(inner), member.Value, false)
		}
		if !slices.Contains(t.options.Delivery, inner) {
			kept = append(kept, member)
		}
	}
	return canonjson.AppendObject(nil, kept)
}

func dottedNames(options Options) []string {
	return slices.DeleteFunc(slices.Concat(options.Names, options.Delivery), func(name string) bool { return !strings.Contains(name, ".") })
}
