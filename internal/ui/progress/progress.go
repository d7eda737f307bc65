// Package progress lets long work say what it is doing, without knowing who listens.
package progress

import "context"

type key struct{}

// With returns a context whose steps go to listen.
func With(ctx context.Context, listen func(step string)) context.Context {
	return context.WithValue(ctx, key{}, listen)
}

// Step announces the work that is about to start.
func Step(ctx context.Context, step string) {
	if listen, ok := ctx.Value(key{}).(func(string)); ok {
		listen(step)
	}
}
