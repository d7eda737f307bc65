package repair

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
)

func describeFiles(ctx context.Context, paths []string) ([]dedupe.File, error) {
	files := make([]dedupe.File, len(paths))
	for i, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		files[i], err = describeFile(ctx, absolute, math.MaxInt64)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// describeFile digests at most limit bytes of a file.
func describeFile(ctx context.Context, path string, limit int64) (dedupe.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return dedupe.File{}, fault.Reading(path, err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, limit))
	if ctx.Err() != nil {
		return dedupe.File{}, ctx.Err()
	}
	if err != nil {
		return dedupe.File{}, fault.Reading(path, err)
	}
	return dedupe.File{Path: path, Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, nil
}

// stillBegins reports whether a file still starts with what was recorded, and whether more follows.
func stillBegins(ctx context.Context, recorded dedupe.File) (begins, grown bool, err error) {
	info, err := os.Stat(recorded.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, false, nil
	}
	if err != nil {
		return false, false, fault.Reading(recorded.Path, err)
	}
	found, err := describeFile(ctx, recorded.Path, recorded.Size)
	return found == recorded, info.Size() > recorded.Size, err
}
