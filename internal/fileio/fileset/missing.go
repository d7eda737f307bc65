package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Missing explains why path could not be found, with the near name if there is one.
func Missing(path string, cause error) error { return Place{}.missing(path, cause) }

func (p Place) missing(path string, cause error) error {
	if p.isStoreFailure(cause) {
		return cause
	}
	if errors.Is(cause, syscall.EINVAL) || errors.Is(cause, fs.ErrInvalid) || errors.Is(cause, syscall.ENAMETOOLONG) {
		return fault.Inputf("%q cannot be the name of a file", path)
	}
	entries, _ := p.readDir(Dir(path))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	err := fault.Reading(path, cause)
	if near, ok := words.Nearest(filepath.Base(path), names); ok && errors.Is(cause, fs.ErrNotExist) {
		return fmt.Errorf("%w. Did you mean %s?", err, Join(Dir(path), near))
	}
	return err
}
