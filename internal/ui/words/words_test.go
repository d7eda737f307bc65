package words_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func TestAShellReadsACommandBack(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		testenv.Skip(t, "this test needs bash")
	}
	args := []string{"plain", "", "a b", "it's", "$HOME `id` *", "~", "=x", "é\n'\\\x1b[2J"}
	line := words.Command(append([]string{"printf", `%s\0`}, args...)...)
	output, err := exec.CommandContext(t.Context(), "bash", "-c", line).Output()
	if want := strings.Join(args, "\x00") + "\x00"; err != nil || string(output) != want || words.Plain(line) != line {
		t.Errorf("%s gave %q and error %v", line, output, err)
	}
}

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for part, want := range map[float64]string{0: "0%", 1: "under 0.1%", 25_661: "2.6%", 999_999: "over 99.9%", 1e6: "100%"} {
		if got := words.Percent(part, 1e6); got != want {
			t.Errorf("%v of a million: got %s, want %s", part, got, want)
		}
	}
}

func TestMatchPrefersTheExactNameAndNeverGuessesBetweenTwo(t *testing.T) {
	for name, want := range map[string]int{"id": 1, "ID": 0, "Id": -1, "page": 2, "pages": -1} {
		if got := words.Match(name, []string{"ID", "id", " Page "}); got != want {
			t.Errorf("%q: got %d, want %d", name, got, want)
		}
	}
}

func TestCapitalSplitsNoLetter(t *testing.T) {
	for text, want := range map[string]string{"": "", "no rows": "No rows", "été.log is locked": "été.log is locked"} {
		if got := words.Capital(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
