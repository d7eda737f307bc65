//go:build !unix

package safefile

import "context"

// LockFolder holds nothing here. Two runs at once still cannot harm a file, but one's receipt can replace the other's.
func LockFolder(context.Context, string) (unlock func(), err error) { return func() {}, nil }
