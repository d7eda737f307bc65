package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func TestASavedCommandGivesBackItsArguments(t *testing.T) {
	args := []string{"unreplay", "", "'", "it's here", `a'\''b`, "$'x'", "a\n\"b\" \\ ##[é]", "\xff", "--no-header"}
	saved := audit.Finding{}
	saved.NextStep, saved.Command = words.NextStep("Run this:", args)
	got := upgradeFromText(audit.Table{Command: saved.Command, Findings: []audit.Finding{saved}})
	if f := got.Findings[0]; !slices.Equal(got.Args, args) || !slices.Equal(f.Args, args) || f.Advice != "Run this:" {
		t.Errorf("got %q, and the finding %#v", got.Args, f)
	}
}

func TestAnotherProgramsTextIsShownAsWritten(t *testing.T) {
	const command = `cat "my file" | wc -l`
	findings := []audit.Finding{{NextStep: "Count them: " + command, Command: command, Advice: "Stale:", Args: []string{"stale"}}}
	var text strings.Builder
	if err := Write(&text, audit.Result{Tables: []audit.Table{{Findings: findings}}}, nil, Options{Fold: true}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(text.String(), "Next     Count them:\n         "+command+"\n") {
		t.Errorf("got:\n%s", &text)
	}
	if findings[0].Advice != "Stale:" {
		t.Error("the caller's finding was changed")
	}
}
