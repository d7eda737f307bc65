// Package objectstest starts object stores on loopback for tests: SeaweedFS for s3://, and fake-gcs-server for gs://.
//
//	server := objectstest.StartS3(t)
//	server.Setenv(t) // for code that finds the store as a user's run does; a child process takes server.Env()
//	bucket := server.NewBucket(t)
//	server.Put(t, bucket+"/events/a.csv", content)
package objectstest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/objects"
)

// The credentials that the S3 server takes.
const (
	AccessKeyID     = "unreplay-test"
	SecretAccessKey = "unreplay-test-secret"
	Region          = "us-east-1"
)

// Server is a store that runs until its test ends.
type Server struct {
	// Scheme is s3 or gs.
	Scheme string
	// Endpoint is what AWS_ENDPOINT_URL takes for s3, and --endpoint for gs.
	Endpoint string
	// Catalog is the address of SeaweedFS's Iceberg REST catalog.
	Catalog string
	// Store reaches the server directly.
	Store      *objects.Store
	makeBucket func(name string) error
}

// StartGCS starts fake-gcs-server in this process. It checks no credentials.
func StartGCS(t testing.TB) Server {
	t.Helper()
	listener := httptest.NewUnstartedServer(nil)
	options := fakestorage.Options{NoListener: true, ExternalURL: "http://" + listener.Listener.Addr().String(), PublicHost: "127.0.0.1"}
	fake, err := fakestorage.NewServerWithOptions(options)
	must(t, err)
	listener.Config.Handler = fake.HTTPHandler()
	listener.Start()
	t.Cleanup(listener.Close)
	server := Server{Scheme: "gs", Endpoint: listener.URL, makeBucket: func(name string) error {
		fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: name})
		return nil
	}}
	server.Store = objects.New(server.Access())
	return server
}

// Access reaches the server with no help from the environment. Both clouds are pointed at it, so that neither is ever looked for.
func (s Server) Access() objects.Access {
	return objects.Access{
		Google: google.Access{Endpoint: s.Endpoint},
		S3:     objects.S3Settings{Endpoint: s.Endpoint, Region: Region, AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey},
	}
}

// Env are the variables that lead AWS's client to the server, and keep it from any file or metadata address.
func (s Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint, "AWS_ENDPOINT_URL_S3=" + s.Endpoint, "AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + SecretAccessKey, "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Setenv sets Env until the test ends.
func (s Server) Setenv(t testing.TB) {
	for _, variable := range s.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

var buckets atomic.Int64

// NewBucket makes an empty bucket, and returns its URL with no final slash.
func (s Server) NewBucket(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("bucket-%d", buckets.Add(1))
	must(t, s.makeBucket(name))
	return s.Scheme + "://" + name
}

// Put writes an object, over any that is there.
func (s Server) Put(t testing.TB, url string, content []byte) objects.Object {
	t.Helper()
	object, err := s.Store.Stat(t.Context(), url)
	if errors.Is(err, fs.ErrNotExist) {
		object, err = s.Store.Create(t.Context(), url, bytes.NewReader(content), objects.Properties{})
	} else if err == nil {
		object, err = s.Store.Replace(t.Context(), object, bytes.NewReader(content), objects.Properties{})
	}
	must(t, err)
	return object
}

// Get reads an object.
func (s Server) Get(t testing.TB, url string) []byte {
	t.Helper()
	object, err := s.Store.Stat(t.Context(), url)
	must(t, err)
	content, err := s.Store.Read(t.Context(), object)
	must(t, err)
	return content
}

// Upload puts the files below a local folder below prefix, which has no final slash.
func (s Server) Upload(t testing.TB, folder, prefix string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil {
			s.Put(t, prefix+"/"+name, content)
		}
		return err
	}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
