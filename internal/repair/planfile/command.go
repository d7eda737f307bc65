package planfile

import (
	"cmp"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Args is the command that acts on the plan at path, or on a placeholder if that is empty. The endpoint may be empty too.
func Args(action dedupe.Action, path, endpoint string) []string {
	args := []string{"unreplay", "dedupe", string(action), words.PathArgument(cmp.Or(path, "PLAN"))}
	if endpoint != "" {
		args = append(args, "--endpoint", endpoint)
	}
	return args
}

// RecordArgs is the command that acts on a repair that a database has recorded.
func RecordArgs(action dedupe.Action, source, id string, flags ...string) []string {
	return slices.Concat(Args(action, source, ""), []string{id}, flags)
}

// Command spells Args for a shell.
func Command(action dedupe.Action, path, endpoint string) string {
	return words.Command(Args(action, path, endpoint)...)
}
