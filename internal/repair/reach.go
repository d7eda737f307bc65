package repair

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"math"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/objects"
)

// reach reads a source's files, on a disk or in an object store.
type reach struct {
	// store is nil for a source on a disk.
	store *objects.Store
	// digests has the dedupe.File of each version of an object that has been read, by its objectVersion.
	digests *sync.Map
}

type objectVersion struct{ url, version string }

// inStores is a driver of files that may lie in an object store.
type inStores interface{ ObjectStore() *objects.Store }

func reachOf(driver engine.Driver, source string) reach {
	if able, ok := driver.(inStores); ok && objects.IsURL(source) {
		return reach{able.ObjectStore(), &sync.Map{}}
	}
	return reach{}
}

// look starts a fresh look at the source's folders.
func (r reach) look(ctx context.Context) fileset.Place {
	if r.store == nil {
		return fileset.Place{}
	}
	return fileset.In(r.store.Tree(ctx))
}

// each does some work for each number below count. A store is asked several things at once, as it is slow to answer.
func (r reach) each(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1)
	if r.store != nil {
		group.SetLimit(objects.Concurrency)
	}
	for i := range count {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return work(ctx, i)
		})
	}
	return group.Wait()
}

// describeAll digests some of the source's files, and makes their paths absolute.
func (r reach) describeAll(ctx context.Context, paths []string) ([]dedupe.File, error) {
	files := make([]dedupe.File, len(paths))
	return files, r.each(ctx, len(paths), func(ctx context.Context, i int) error {
		path, err := fileset.Abs(paths[i])
		if err == nil {
			files[i], err = r.describe(ctx, path)
		}
		return err
	})
}

// throughCopies is open files that may be read through local copies.
type throughCopies interface {
	LocalPaths(ctx context.Context) ([]string, error)
}

// describeOpen digests the bytes that open files are read from. A store may have other versions by now.
func (r reach) describeOpen(ctx context.Context, files engine.Files) ([]dedupe.File, error) {
	copied, ok := files.(throughCopies)
	if !ok || r.store == nil {
		return r.describeAll(ctx, files.Paths())
	}
	paths, err := copied.LocalPaths(ctx)
	if err != nil {
		return nil, err
	}
	described, err := reach{}.describeAll(ctx, paths)
	for i, url := range files.Paths() {
		described[i].Path = url
	}
	return described, err
}

func (r reach) describe(ctx context.Context, path string) (dedupe.File, error) {
	if r.store == nil {
		return describeFile(ctx, path, math.MaxInt64)
	}
	found, err := r.readObject(ctx, path)
	return found.File, err
}

// read returns a version with only a path if there is no such file.
func (r reach) read(ctx context.Context, path string) (version, error) {
	if r.store == nil {
		return readVersion(ctx, path)
	}
	found, err := r.readObject(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return version{File: dedupe.File{Path: path}}, nil
	}
	return found, err
}

// readAttempts is how often a read of an object starts, if a writer keeps overtaking it.
const readAttempts = 3

func (r reach) readObject(ctx context.Context, url string) (version, error) {
	for attempt := 1; ; attempt++ {
		object, err := r.store.Stat(ctx, url)
		if err != nil {
			return version{}, err
		}
		if known, ok := r.digests.Load(objectVersion{url, object.Version}); ok {
			return version{known.(dedupe.File), object.Info(), r}, nil
		}
		file, err := r.copyObject(ctx, object, object.Size, io.Discard)
		if err == nil {
			r.remember(object, file)
		}
		if !errors.Is(err, objects.ErrChanged) || attempt == readAttempts {
			return version{file, object.Info(), r}, err
		}
	}
}

// remember spares a later read of a version whose content is known to be that of file.
func (r reach) remember(object objects.Object, file dedupe.File) {
	file.Path = object.URL
	r.digests.Store(objectVersion{object.URL, object.Version}, file)
}

// copyObject writes the first bytes of a version to out, and digests them.
func (r reach) copyObject(ctx context.Context, object objects.Object, size int64, out io.Writer) (dedupe.File, error) {
	hash := sha256.New()
	err := r.store.ReadRange(ctx, object, 0, size, io.MultiWriter(hash, out))
	return dedupe.File{Path: object.URL, Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}

// stillBegins reports whether a file of the source still starts with what was recorded.
func (r reach) stillBegins(ctx context.Context, recorded dedupe.File) (bool, error) {
	if r.store == nil {
		begins, _, err := stillBegins(ctx, recorded)
		return begins, err
	}
	object, err := r.store.Stat(ctx, recorded.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	found, err := r.copyObject(ctx, object, min(object.Size, recorded.Size), io.Discard)
	return err == nil && found == recorded, err
}
