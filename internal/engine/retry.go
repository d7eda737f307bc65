package engine

import (
	"context"
	"errors"
	"time"
)

// ErrPassing marks a job that has ended in a fault of the service's own, so that a new job may succeed.
var ErrPassing = errors.New("the fault is the service's own, so try again later")

const (
	mostTries = 3
	// firstPause doubles with each try.
	firstPause = 500 * time.Millisecond
)

// Retry tries again after ErrPassing, a few times, but never where a commit may have been made.
func Retry[Result any](ctx context.Context, do func() (Result, error)) (Result, error) {
	for try := 1; ; try++ {
		result, err := do()
		if try == mostTries || !errors.Is(err, ErrPassing) || errors.Is(err, ErrCommitUnknown) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(firstPause << (try - 1)):
		}
	}
}
