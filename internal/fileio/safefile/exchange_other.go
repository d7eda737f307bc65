//go:build !linux && !darwin

package safefile

import (
	"errors"
	"io/fs"
)

// Exchange is not possible here.
func Exchange(_, _ string) error { return errors.ErrUnsupported }

// IsOpenToWrite cannot tell here.
func IsOpenToWrite(string) bool { return false }

// Storage cannot tell here.
func Storage(fs.FileInfo) (device, names uint64, err error) { return 0, 0, errors.ErrUnsupported }

// CopyAccess is not possible here.
func CopyAccess(_, _ string) error { return errors.ErrUnsupported }
