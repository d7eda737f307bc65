package layout_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
	"github.com/unreplay/unreplay/internal/ui/layout"
)

func TestAFoldedCommandFitsAndMeansTheSame(t *testing.T) {
	args := []string{"dedupe", "plan", "a folder/it's here.csv", "--key", "a\nb ##[x]", "--table", "$(date) `date` \\",
		"--history", strings.Repeat("h", 50), "--all", "--plan-file", "plan.json"}
	var s layout.Screen
	s.Command("Next", append([]string{"unreplay"}, args...))
	folded := s.Render(layout.Style{Fold: true})
	for line := range strings.Lines(folded) {
		if len(line) > 81 {
			t.Errorf("too wide: %s", line)
		}
	}
	if !strings.Contains(folded, "--plan-file plan.json") {
		t.Errorf("a flag is parted from its value in:\n%s", folded)
	}
	script := `unreplay() { printf '%s|' "$@"; }; ` + strings.TrimPrefix(folded, "Next")
	got, err := exec.Command(testenv.Program(t, "bash"), "-c", script).Output()
	if err != nil || string(got) != strings.Join(args, "|")+"|" {
		t.Errorf("the shell read %q (%v) from:\n%s", got, err, folded)
	}
}

func TestTextThatLooksLikeALabelOrACommandIsLeftAlone(t *testing.T) {
	sentence := "unreplay " + strings.Repeat("x", 80)
	var s layout.Screen
	s.Say("ERROR", "Bad.")
	s.Line("ERROR is a key")
	s.Line("Note     " + sentence)
	want := "\x1b[1;31mERROR\x1b[0m    Bad.\nERROR is a key\nNote     " + sentence + "\n"
	if got := s.Render(layout.Style{Color: true, Fold: true}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
