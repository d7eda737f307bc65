package fileset

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"
)

// Tree shows an object store as folders and files, whose paths are URLs. It is no fs.FS, as a key need not be a valid name in one.
type Tree interface {
	Stat(url string) (fs.FileInfo, error)
	ReadDir(url string) ([]fs.DirEntry, error)
	// Glob names the files below root that match, from root.
	Glob(root, pattern string) ([]string, error)
	Open(url string) (io.ReadSeekCloser, error)
	// Err is the first failure that left a question open. The rules pass over what a disk will not show, but not over an outage.
	Err() error
}

// Place is where files lie. Its zero value is the disk.
type Place struct{ tree Tree }

// In is the place that a tree shows.
func In(tree Tree) Place { return Place{tree} }

// Stat follows links.
func (p Place) Stat(path string) (fs.FileInfo, error) {
	if p.tree == nil {
		return os.Stat(path)
	}
	return p.tree.Stat(path)
}

// Err is the first failure of a store that a Stat may have hidden.
func (p Place) Err() error {
	if p.tree == nil {
		return nil
	}
	return p.tree.Err()
}

func (p Place) readDir(folder string) ([]fs.DirEntry, error) {
	if p.tree == nil {
		return os.ReadDir(folder)
	}
	return p.tree.ReadDir(folder)
}

func (p Place) glob(root, pattern string) ([]string, error) {
	if p.tree == nil {
		return doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	}
	return p.tree.Glob(root, pattern)
}

func (p Place) open(path string) (io.ReadSeekCloser, error) {
	if p.tree == nil {
		return os.Open(path)
	}
	return p.tree.Open(path)
}

// readsAtOnce hides a store's delay in answering.
const readsAtOnce = 16

// readAhead has a store's tree fetch the starts of the files whose names do not tell their kind.
func (p Place) readAhead(files []File) {
	if p.tree == nil {
		return
	}
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for _, file := range files {
		if innerExt(file.Path) == "" && !holdsNoRows(file.Path) {
			reads.Go(func() error {
				_, err := file.start()
				return err
			})
		}
	}
	_ = reads.Wait() // Whoever needs a start reports why it cannot be read.
}

// Listed is what the store said of a file when its source was listed. It is nil for a file of a disk, or one that was not listed.
func (f File) Listed() fs.FileInfo {
	if f.place.tree == nil || !IsURL(f.Path) {
		return nil
	}
	info, _ := f.place.Stat(f.Path) // One that has gone fails when it is read.
	return info
}

// isStoreFailure reports an error that a store's tree has already worded.
func (p Place) isStoreFailure(err error) bool {
	return p.tree != nil && !errors.Is(err, fs.ErrNotExist)
}
