package term_test

import (
	"testing"

	"github.com/unreplay/unreplay/internal/ui/term"
)

func TestColorChoice(t *testing.T) {
	t.Setenv("WT_SESSION", "1")
	for _, test := range []struct {
		choice         term.Color
		terminal       bool
		noColor, model string
		want           bool
	}{
		{term.Auto, true, "", "xterm", true}, {term.Auto, false, "", "xterm", false}, {term.Auto, true, "1", "xterm", false},
		{term.Auto, true, "", "dumb", false}, {term.Never, true, "", "xterm", false}, {term.Always, false, "1", "dumb", true},
	} {
		t.Setenv("NO_COLOR", test.noColor)
		t.Setenv("TERM", test.model)
		if got := test.choice.On(test.terminal); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
