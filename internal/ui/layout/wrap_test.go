package layout

import (
	"strings"
	"testing"
)

func TestWrap(t *testing.T) {
	for _, want := range []string{
		"short",
		"the table's key isn't\n  there, and that's\n  all",
		"so run:\n  unreplay scan . --key 'a,  b'\\''s c.' --tz UTC.\n  Nothing was changed.",
		"for no value, give\n  --null 'not  known'",
		"it has no column\n  \"first \\\" name\" at\n  all",
		"then (see\n  gcloud auth application-default login)\n  and unreplay gave\n  way",
	} {
		if got := Wrap(strings.ReplaceAll(want, "\n  ", " "), 22, []string{"unreplay scan", "gcloud"}); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestAWideTableIsShownInParts(t *testing.T) {
	g := TextGrid("Name", "First", "Second", "Third")
	g.Add("a", "1", "2", "3")
	var s Screen
	s.Grid(g)
	for columns, want := range map[int]string{
		0:  "Name  First  Second  Third\na     1      2       3\n",
		20: "Name  First  Second\na     1      2\n\nName  Third\na     3\n",
	} {
		if got := s.Render(Style{Columns: columns}); got != want {
			t.Errorf("in %d columns:\n%s", columns, got)
		}
	}
}
