package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/objects"
)

// Storage reaches a table's files, on this machine or in an object store.
type Storage struct {
	// access is the user's own. What the catalog says, in settings and credentials, goes before it.
	access      objects.Access
	settings    map[string]string
	credentials []credential

	mutex sync.Mutex
	// stores are by the prefix of their credential.
	stores map[string]*objects.Store
}

// credential is one that a catalog has vended for the locations with a prefix.
type credential struct {
	Prefix string            `json:"prefix"`
	Config map[string]string `json:"config"`
}

var (
	hadoopS3 = regexp.MustCompile(`^s3[an]://`)
	onDisk   = regexp.MustCompile(`^file:(//(localhost)?)?`)
	scheme   = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+:/`)
)

// fileAt is equal for the ways to spell one location, such as s3:// and s3a://.
func fileAt(location string) string {
	return onDisk.ReplaceAllString(hadoopS3.ReplaceAllString(location, "s3://"), "")
}

// resolve returns a location as a path on this machine, or as an object's URL with its store.
func (s *Storage) resolve(location string) (name string, store *objects.Store, err error) {
	name = fileAt(location)
	switch {
	case objects.IsURL(name):
		return name, s.storeFor(name), nil
	case scheme.MatchString(name):
		return "", nil, fault.Inputf("the table has files at %s/, and only file://, s3:// and gs:// can be read", scheme.FindString(name))
	}
	return name, nil, nil
}

func (s *Storage) storeFor(url string) *objects.Store {
	var best credential
	for _, vended := range s.credentials {
		if strings.HasPrefix(url, hadoopS3.ReplaceAllString(vended.Prefix, "s3://")) && len(vended.Prefix) >= len(best.Prefix) {
			best = vended
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if store, known := s.stores[best.Prefix]; known {
		return store
	}
	setting := func(key string) string { return cmp.Or(best.Config[key], s.settings[key]) }
	access := s.access
	s3 := &access.S3
	s3.Endpoint = cmp.Or(setting("s3.endpoint"), s3.Endpoint)
	s3.Region = cmp.Or(setting("s3.region"), setting("client.region"), s3.Region)
	s3.VirtualHosts = setting("s3.path-style-access") == "false"
	if key := setting("s3.access-key-id"); key != "" {
		s3.AccessKeyID, s3.SecretAccessKey, s3.SessionToken = key, setting("s3.secret-access-key"), setting("s3.session-token")
	}
	if s.stores == nil {
		s.stores = map[string]*objects.Store{}
	}
	s.stores[best.Prefix] = objects.New(access)
	return s.stores[best.Prefix]
}

// Close lets go of the stores.
func (s *Storage) Close() {
	for _, store := range s.stores {
		store.Close()
	}
}

func unreadable(location string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Inputf("%s does not exist; the table may have been moved, or the snapshot has expired", location)
	}
	return fault.Reading(location, err)
}

// Read returns a whole file.
func (s *Storage) Read(ctx context.Context, location string) ([]byte, error) {
	name, store, err := s.resolve(location)
	if err != nil {
		return nil, err
	}
	if store == nil {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, unreadable(location, err)
		}
		return data, nil
	}
	object, err := store.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return store.Read(ctx, object)
}

// ReadRange returns part of a file.
func (s *Storage) ReadRange(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	name, store, err := s.resolve(location)
	if err != nil {
		return nil, err
	}
	var part bytes.Buffer
	if store != nil {
		err = store.ReadRange(ctx, objects.Object{URL: name}, offset, length, &part)
		return part.Bytes(), err
	}
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		_, err = part.ReadFrom(io.NewSectionReader(file, offset, length))
	}
	if err != nil {
		return nil, unreadable(location, err)
	}
	return part.Bytes(), nil
}

// Write makes a new file, which is durable once it returns. It has the permissions and the encryption of the file at like.
func (s *Storage) Write(ctx context.Context, location string, content objects.Content, like string) error {
	name, store, err := s.resolve(location)
	if err != nil {
		return err
	}
	model, modelStore, err := s.resolve(like)
	if err != nil {
		return err
	}
	if store == nil {
		return writeToDisk(name, content, model)
	}
	var kept objects.Properties
	if modelStore != nil {
		kept, err = modelStore.Properties(ctx, model)
	}
	// Vended credentials seldom reach an object's tags and access list. The bucket's defaults do, unless the catalog asks for more.
	if errors.Is(err, fs.ErrPermission) && cmp.Or(s.settings["s3.sse.type"], "none") == "none" {
		kept, err = objects.Properties{}, nil
	}
	if err != nil {
		return err
	}
	if kept.Unkept != "" {
		return fmt.Errorf("%s %w, as a new object would lack %s", like, ErrUnwritable, kept.Unkept)
	}
	_, err = store.Create(ctx, name, content, kept)
	return err
}

func writeToDisk(path string, content objects.Content, like string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fault.Writing(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fault.Writing(path, err)
	}
	_, err = io.Copy(file, io.NewSectionReader(content, 0, content.Size()))
	if err := cmp.Or(err, shareAlike(like, file), file.Sync(), file.Close()); err != nil {
		return fault.Writing(path, err)
	}
	safefile.SyncFolder(filepath.Dir(path))
	return nil
}

// shareAlike gives a file another's owner and permissions. Only root can give a file away, so others give it the permissions alone.
func shareAlike(like string, file *os.File) error {
	if safefile.CopyAccess(like, file.Name()) == nil {
		return nil
	}
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	return file.Chmod(info.Mode().Perm())
}

// removeAll removes what it can.
func (s *Storage) removeAll(ctx context.Context, locations []string) {
	for _, location := range locations {
		switch name, store, err := s.resolve(location); {
		case err != nil:
		case store == nil:
			_ = os.Remove(name)
		default:
			_ = store.Delete(ctx, name)
		}
	}
}
