//go:build unix

package safefile

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// LockFolder waits until no other run holds the folder, and holds it until unlock is called or the process ends.
// It leaves no file behind. Where the folder cannot be locked, as on some network disks, it holds nothing.
func LockFolder(ctx context.Context, path string) (unlock func(), err error) {
	folder, err := os.Open(path)
	if err != nil {
		return func() {}, nil //nolint:nilerr // Whatever is wrong with the folder is explained where it is used.
	}
	for errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), folder.Close())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return func() { _ = folder.Close() }, nil
}
