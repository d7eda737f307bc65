package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Stdin is the source that means standard input, and StdinName is what messages call it.
const (
	Stdin     = "-"
	StdinName = "standard input"
)

// Spool saves input in folder, as it is read more than once. The folder must be private, and is the caller's to remove.
func Spool(ctx context.Context, input io.Reader, folder string) (Set, error) {
	spooled := File{Path: filepath.Join(folder, "stdin"), Label: StdinName}
	file, err := os.OpenFile(spooled.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Set{}, err
	}
	copied := make(chan error, 1)
	// A read of a pipe cannot be cancelled, so after Ctrl-C it is left behind, with nowhere to write.
	go func() {
		_, err := io.Copy(struct{ io.Writer }{file}, struct{ io.Reader }{input})
		copied <- err
	}()
	select {
	case <-ctx.Done():
		_ = file.Close()
		return Set{}, ctx.Err()
	case err = <-copied:
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		return Set{}, fmt.Errorf("cannot keep %s in a temporary file: %w; if the disk is full, point TMPDIR at a larger one", StdinName, err)
	}
	kind, err := spooled.kind()
	return Set{Kind: kind, Files: []File{spooled}}, err
}
