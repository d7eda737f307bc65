package repair

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
)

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
