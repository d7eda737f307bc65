package objects

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"

	"gocloud.dev/blob"
)

// InParts is a size at which both clouds are sent an object in several requests.
const InParts = 17 << 20

// Content is what an object is to hold. A *bytes.Reader is one, and so is an *io.SectionReader of a file.
type Content interface {
	io.ReaderAt
	Size() int64
}

// Properties are what a store keeps with an object's bytes: type, encoding, metadata, tags, class, encryption and access list.
// The zero value leaves them all to the bucket.
type Properties struct {
	s3  *s3Properties
	gcs *gcsProperties
	// Unkept names what a write could not give to another object. It is empty if there is nothing.
	Unkept string
}

// Protection is only those properties that may decide who can read an object: its encryption, access list and tags.
func (p Properties) Protection() (kept Properties) {
	if p.s3 != nil {
		kept.s3 = p.s3.protection()
	}
	if p.gcs != nil {
		kept.gcs = &gcsProperties{ACL: p.gcs.ACL, KMSKeyName: p.gcs.KMSKeyName}
	}
	return kept
}

// Properties reads those of the current version of an object.
func (s *Store) Properties(ctx context.Context, url string) (Properties, error) {
	bucket, key, err := s.locate(ctx, url)
	if err != nil {
		return Properties{}, err
	}
	properties, err := bucket.properties(ctx, key)
	return properties, explain(ctx, bucket, "read the tags and access list of", url, err)
}

// Create writes an object only if there is none at url, and otherwise returns ErrChanged.
// It succeeds if the one that is there holds these very bytes, as it does when the reply to a first attempt was lost.
func (s *Store) Create(ctx context.Context, url string, content Content, kept Properties) (Object, error) {
	return s.write(ctx, Object{URL: url}, content, kept)
}

// Replace writes over an object only if it is still that version, and otherwise returns ErrChanged.
// Like Create, it succeeds if the object already holds these very bytes.
func (s *Store) Replace(ctx context.Context, old Object, content Content, kept Properties) (Object, error) {
	if old.Version == "" {
		return Object{}, errors.New("cannot replace " + old.URL + ": the store gave no version of it")
	}
	return s.write(ctx, old, content, kept)
}

func (s *Store) write(ctx context.Context, old Object, content Content, kept Properties) (Object, error) {
	bucket, key, err := s.locate(ctx, old.URL)
	if err != nil {
		return Object{}, err
	}
	options := &blob.WriterOptions{ContentType: "application/octet-stream", BeforeWrite: func(as func(any) bool) error {
		bucket.beforeWrite(key, old.Version, content.Size(), kept, as)
		return nil
	}}
	err = bucket.portable().Upload(ctx, key, io.NewSectionReader(content, 0, content.Size()), options)
	err = explain(ctx, bucket, "write", old.URL, err)
	// S3 answers so to a condition on an object that has gone, and to the repeated end of an upload in parts.
	if errors.Is(err, fs.ErrNotExist) {
		err = changed(old.URL)
	}
	if errors.Is(err, fs.ErrPermission) || ctx.Err() != nil {
		return Object{}, cmp.Or(err, ctx.Err())
	}
	written, readBack := s.holding(ctx, old.URL, content)
	if err != nil && readBack != nil && !errors.Is(err, ErrChanged) {
		return Object{}, err
	}
	if err == nil && errors.Is(readBack, ErrChanged) {
		return written, explained{readBack.Error(), ErrSuperseded}
	}
	return written, readBack
}

// holding returns the current version if it holds the content, and otherwise ErrChanged. Reading it back settles whether a
// write whose reply was lost took place, and makes sure that the version returned is not that of a later writer.
func (s *Store) holding(ctx context.Context, url string, content Content) (Object, error) {
	current, err := s.Stat(ctx, url)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && current.Size != content.Size()) {
		return Object{}, changed(url)
	}
	if err != nil {
		return Object{}, err
	}
	stored, meant := sha256.New(), sha256.New()
	if err := s.ReadRange(ctx, current, 0, current.Size, stored); err != nil {
		return Object{}, err
	}
	if _, err := io.Copy(meant, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return Object{}, err
	}
	if !bytes.Equal(stored.Sum(nil), meant.Sum(nil)) {
		return Object{}, changed(url)
	}
	return current, nil
}

// Delete removes an object, whatever its version. It is no error if there is none.
func (s *Store) Delete(ctx context.Context, url string) error {
	return s.DeleteVersion(ctx, Object{URL: url})
}

// DeleteVersion is Delete, but returns ErrChanged for another version, where the store can tell.
func (s *Store) DeleteVersion(ctx context.Context, object Object) error {
	bucket, key, err := s.locate(ctx, object.URL)
	if err != nil {
		return err
	}
	err = explain(ctx, bucket, "delete", object.URL, bucket.remove(ctx, key, object.Version))
	if errors.Is(err, ErrUnsupported) && object.Version != "" {
		return s.Delete(ctx, object.URL)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
