// Package fault sorts errors by what the user has to do about them, which decides the exit code.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Kind is the class of a failure.
type Kind int

const (
	// Unfinished means the run could not finish: a lock, a permission, a full disk.
	// It is the kind of every error that was given no other.
	Unfinished Kind = iota
	// Input means bad usage or unreadable input.
	Input
	// Refused means a repair was refused or failed a proof, and nothing changed.
	Refused
)

type kindError struct {
	error
	kind Kind
}

func (e kindError) Unwrap() error { return e.error }

// As gives err a kind, overriding any that it wraps.
func As(kind Kind, err error) error {
	if err == nil {
		return nil
	}
	return kindError{err, kind}
}

// Inputf formats an error of kind Input.
func Inputf(format string, args ...any) error { return As(Input, fmt.Errorf(format, args...)) }

// Refusedf formats an error of kind Refused.
func Refusedf(format string, args ...any) error { return As(Refused, fmt.Errorf(format, args...)) }

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[kindError](err); ok {
		return e.kind
	}
	return Unfinished
}

// Reading explains a failure to read path. A wrong path is bad input; anything else left the run unfinished.
func Reading(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return Inputf("%s does not exist", path)
	case errors.Is(err, syscall.EISDIR):
		return Inputf("%s is a folder, and a file is needed", path)
	}
	return fmt.Errorf("cannot read %s: %w", path, cause(err))
}

// Writing explains a failure to write path.
func Writing(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return Inputf("cannot write %s: its folder does not exist", path)
	case errors.Is(err, syscall.EISDIR):
		return Inputf("cannot write %s: it is a folder", path)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fmt.Errorf("cannot write %s: %w; free some space and run the command again", path, cause(err))
	}
	return fmt.Errorf("cannot write %s: %w", path, cause(err))
}

// cause drops the path from a system error, as it may be that of a temporary file.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// Both joins two errors, either of which may be nil, on one line. The first decides the kind.
func Both(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return fmt.Errorf("%w. Also, %s", first, second.Error())
}
