package report_test

import (
	"encoding/xml"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
}

// junitForms is what Jenkins's junit-10.xsd allows of the elements that are used. A star marks what it requires.
var junitForms = map[string]struct{ attributes, children string }{
	"testsuites": {"name time tests failures errors", "testsuite"},
	"testsuite": {"*name *tests *failures *errors group time skipped timestamp hostname id package file log url",
		"properties testcase system-out system-err"},
	"testcase": {"*name time classname group", "skipped error failure system-out system-err"},
	"failure":  {"type message", ""}, "error": {"type message", ""}, "skipped": {"type message", ""},
}

func (e element) check(t *testing.T) (counts map[string]int) {
	form, given := junitForms[e.XMLName.Local], map[string]string{}
	for _, attribute := range e.Attributes {
		given[attribute.Name.Local] = attribute.Value
		if !slices.Contains(strings.Fields(strings.ReplaceAll(form.attributes, "*", "")), attribute.Name.Local) {
			t.Errorf("%s may not have %s", e.XMLName.Local, attribute.Name.Local)
		}
	}
	for name := range strings.FieldsSeq(form.attributes) {
		if name, required := strings.CutPrefix(name, "*"); required && given[name] == "" {
			t.Errorf("%s needs %s", e.XMLName.Local, name)
		}
	}
	counts = map[string]int{e.XMLName.Local: 1}
	for _, child := range e.Children {
		if !slices.Contains(strings.Fields(form.children), child.XMLName.Local) {
			t.Errorf("%s may not hold %s", e.XMLName.Local, child.XMLName.Local)
		}
		for name, n := range child.check(t) {
			counts[name] += n
		}
	}
	for attribute, counted := range map[string]string{"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"} {
		if e.XMLName.Local == "testsuite" && given[attribute] != strconv.Itoa(counts[counted]) {
			t.Errorf("%s is %s, and there are %d", attribute, given[attribute], counts[counted])
		}
	}
	return counts
}

func TestJUnitKeepsToTheSchema(t *testing.T) {
	events := clitest.Write(t, "events.csv", "event_id,\"]]></x>\x01\uffff\"\na,1\na,1\na,2\n")
	config := clitest.Write(t, "unreplay.yaml",
		"version: 1\ntables:\n- {name: \"a\\\"<&\\e\\n\", source: '"+events+"'}\n- {name: gone, source: gone.csv}\n")
	var root element
	if err := xml.Unmarshal([]byte(clitest.Run(t, "audit", "--config", config, "--format", "junit").Want(3).Stdout), &root); err != nil {
		t.Fatal(err)
	}
	if counts := root.check(t); counts["testsuite"] != 2 || counts["failure"] != 1 || counts["error"] != 2 || counts["skipped"] != 2 {
		t.Errorf("got %v", counts)
	}
}
