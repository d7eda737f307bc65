package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Explain words an error for the user, and says so if nothing was changed. ctx is the run's, which only an interrupt ends.
func Explain(ctx context.Context, s spec.Spec, err error) string {
	message := err.Error()
	switch {
	case errors.Is(err, engine.ErrCommitUnknown) && ctx.Err() != nil:
		return "interrupted: " + message
	case errors.Is(err, engine.ErrCommitUnknown):
		return message
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		message = "interrupted."
	case errors.Is(err, context.DeadlineExceeded):
		message = fmt.Sprintf("not finished within --timeout %s; raise it, or narrow the range.", s.Timeout)
	}
	if _, unchanged := errors.AsType[repair.Unchanged](err); !unchanged {
		return message
	}
	if !strings.HasSuffix(message, ".") && !strings.HasSuffix(message, "?") {
		message += "."
	}
	return message + " Nothing was changed."
}

var login = regexp.MustCompile(`:[^/][^?]*@`)

// WithoutSecrets takes out of a message each argument that looks as if it held a secret, as when a source is given in
// the place of a command or a plan. Only the whole argument is sure to cover a password with a space or a quote.
func WithoutSecrets(message string, args []string) string {
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if words.Scrub(arg) == arg && !login.MatchString(arg) && !words.HasSecretSetting(arg) {
			continue
		}
		if _, err := os.Lstat(arg); err == nil {
			continue
		}
		for _, spelling := range []string{strconv.Quote(arg), arg} {
			message = strings.ReplaceAll(message, spelling, notShown)
			message = strings.ReplaceAll(message, strings.Join(strings.Fields(spelling), " "), notShown)
		}
	}
	return words.Scrub(message)
}
