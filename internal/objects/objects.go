// Package objects reads and writes the objects of Amazon S3, of stores that speak its protocol, and of Google Cloud Storage.
//
// Everything is addressed by a URL such as s3://bucket/key or gs://bucket/key. What follows the bucket is the key as it is:
// nothing in it is escaped, cleaned or taken for a query.
//
//	store := objects.New(objects.Access{})
//	defer store.Close()
//	object, err := store.Stat(ctx, "s3://lake/events/part-0.parquet")
//	err = store.ReadRange(ctx, object, 0, 4, &buffer)
//
// An Object names one version. Every read is pinned to it and every write is conditional, so a change by someone else is
// ErrChanged and never a mixed read or a lost write. What is not there is fs.ErrNotExist, and what is denied is fs.ErrPermission.
// Errors name the URL and what to try, and have their fault kind. Faults that may pass are retried here, so callers do not retry.
//
// DuckDB reads only local files, so a Mirror keeps local copies: whole, or for Parquet just the footer and the chosen columns.
//
//	mirror := objects.NewMirror(store, scratchFolder)
//	err = mirror.FetchFooters(ctx, list)
//	err = mirror.FetchChunks(ctx, list, func(c objects.Chunk) bool { return c.Column == "event_id" })
//	path := mirror.Path(list[0].URL)
//
// A Store and a Mirror may be used by several goroutines. Package objectstest starts servers for tests.
package objects

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"gocloud.dev/blob"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
)

// Access says where the stores are and who is calling. Its zero value uses each cloud's usual settings and credentials.
type Access struct {
	Google google.Access
	S3     S3Settings
}

// S3Settings replace what AWS's variables and files say. Each may be left empty.
type S3Settings struct {
	Endpoint, Region                           string
	AccessKeyID, SecretAccessKey, SessionToken string
	// VirtualHosts puts the bucket in the host name even at an endpoint of one's own, where it otherwise goes in the path.
	VirtualHosts bool
}

// Object is one version of an object.
type Object struct {
	URL  string
	Size int64
	// Version is S3's ETag or Google's generation.
	Version  string
	Modified time.Time
}

// IsURL reports whether a name is that of something in an object store.
func IsURL(name string) bool {
	return strings.HasPrefix(name, "s3://") || strings.HasPrefix(name, "gs://")
}

// Split parts a URL into that of its bucket, which has no final slash, and its key.
func Split(url string) (bucketURL, key string) {
	scheme, rest, _ := strings.Cut(url, "://")
	name, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + name, key
}

// service is what differs between the clouds. The portable layer knows no versions and respells some keys,
// so each call is finished through its hooks, which are given the key as it is.
type service interface {
	portable() *blob.Bucket
	stat(ctx context.Context, key string) (Object, error)
	beforeList(prefix string, as func(any) bool)
	// listed leaves the key in URL.
	listed(item *blob.ListObject) Object
	beforeRead(key, version string, as func(any) bool)
	versionRead(reader *blob.Reader) string
	// beforeWrite makes the write conditional on a version, or on there being none.
	beforeWrite(key, version string, size int64, kept Properties, as func(any) bool)
	// remove takes any version if it is given none.
	remove(ctx context.Context, key, version string) error
	properties(ctx context.Context, key string) (Properties, error)
	// answer is the store's reply within an error. Its status is 0 if there was none.
	answer(err error) answer
}

// Store reaches any bucket of either cloud. It connects to each when that is first used.
type Store struct {
	access  Access
	mutex   sync.Mutex
	buckets map[string]service
}

// New makes a Store, and calls nothing yet.
func New(access Access) *Store { return &Store{access: access, buckets: map[string]service{}} }

// Close lets go of the buckets.
func (s *Store) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, bucket := range s.buckets {
		_ = bucket.portable().Close() // Nothing is buffered in it.
	}
	clear(s.buckets)
}

func (s *Store) locate(ctx context.Context, url string) (bucket service, key string, err error) {
	bucketURL, key := Split(url)
	scheme, name, _ := strings.Cut(bucketURL, "://")
	if strings.ContainsAny(name, "@:") {
		return nil, "", fault.Inputf("a URL of a bucket takes no user, password or port; give those in the cloud's usual variables")
	}
	if !IsURL(url) || name == "" || strings.ContainsAny(name, "*?[{ ") {
		return nil, "", fault.Inputf("%s names no single bucket; write s3://BUCKET/PREFIX or gs://BUCKET/PREFIX", url)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known, ok := s.buckets[bucketURL]; ok {
		return known, key, nil
	}
	if scheme == "s3" {
		bucket, err = openS3(ctx, s.access.S3, name)
	} else {
		bucket, err = openGCS(ctx, s.access.Google, name)
	}
	if err != nil {
		return nil, "", err
	}
	s.buckets[bucketURL] = bucket
	return bucket, key, nil
}

// Stat returns the current version of an object.
func (s *Store) Stat(ctx context.Context, url string) (Object, error) {
	bucket, key, err := s.locate(ctx, url)
	if err != nil {
		return Object{}, err
	}
	object, err := bucket.stat(ctx, key)
	object.URL = url
	return object, explain(ctx, bucket, "read", url, err)
}

// List returns every object whose URL starts with prefix, in the order of their keys. End it with a slash to list a folder.
func (s *Store) List(ctx context.Context, prefix string) ([]Object, error) {
	return s.list(ctx, prefix, "")
}

// ListFolder is List without what lies in subfolders. Each of those is one entry, whose URL ends with a slash.
func (s *Store) ListFolder(ctx context.Context, prefix string) ([]Object, error) {
	return s.list(ctx, prefix, "/")
}

func listOptions(bucket service, prefix, delimiter string) *blob.ListOptions {
	return &blob.ListOptions{Delimiter: delimiter, BeforeList: func(as func(any) bool) error {
		bucket.beforeList(prefix, as)
		return nil
	}}
}

func (s *Store) list(ctx context.Context, prefix, delimiter string) ([]Object, error) {
	bucket, key, err := s.locate(ctx, prefix)
	if err != nil {
		return nil, err
	}
	bucketURL, _ := Split(prefix)
	pages := bucket.portable().List(listOptions(bucket, key, delimiter))
	var found []Object
	for {
		item, err := pages.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A broken connection wraps the same error, and is not the end of the list.
			return found, nil
		}
		if err != nil {
			return nil, explain(ctx, bucket, "list", prefix, err)
		}
		object := bucket.listed(item)
		object.URL = bucketURL + "/" + object.URL
		found = append(found, object)
	}
}
