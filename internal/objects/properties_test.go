package objects_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

// The stand-ins have no keys, locks or holds. So here a mock describes one object in each cloud's documented terms.

type described struct {
	scheme string
	// An S3 object has headers and perhaps a grant, and one of Google's has members of JSON.
	headers        map[string]string
	grant, members string
}

// serve returns a store that has the object. It turns each upload away, having noted its query, headers and body.
func (d described) serve(t *testing.T) (_ *objects.Store, uploads chan string) {
	uploads = make(chan string, 1)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPut || r.Method == http.MethodPost:
			body, _ := io.ReadAll(r.Body)
			uploads <- fmt.Sprint(r.URL.Query(), r.Header, string(body))
			w.WriteHeader(http.StatusForbidden)
		case d.scheme == "gs":
			fmt.Fprintf(w, `{"name": "a", "generation": "1", %s}`, d.members)
		case r.URL.Query().Has("acl"):
			fmt.Fprintf(w, "<AccessControlPolicy><Owner><ID>me</ID></Owner><AccessControlList><Grant><Grantee>%s</Grantee></Grant>"+
				"</AccessControlList></AccessControlPolicy>", cmp.Or(d.grant, "<ID>me</ID>"))
		default:
			for name, value := range d.headers {
				w.Header().Set(name, value)
			}
		}
	}))
	t.Cleanup(mock.Close)
	server := objectstest.Server{Endpoint: mock.URL}
	server.Setenv(t)
	return objects.New(server.Access()), uploads
}

func TestWhatCannotBeKeptIsNamed(t *testing.T) {
	for _, c := range []struct {
		object described
		want   string
	}{
		{described{scheme: "s3"}, ""},
		{described{scheme: "s3", headers: map[string]string{"X-Amz-Object-Lock-Legal-Hold": "OFF"}}, ""},
		{described{scheme: "s3", headers: map[string]string{"X-Amz-Object-Lock-Legal-Hold": "ON"}}, "an object lock"},
		{described{scheme: "s3", headers: map[string]string{"X-Amz-Object-Lock-Mode": "GOVERNANCE"}}, "an object lock"},
		{described{scheme: "s3", headers: map[string]string{"X-Amz-Storage-Class": "GLACIER"}}, "the storage class GLACIER"},
		{described{scheme: "s3", grant: "<ID>another</ID>"}, "an access list of its own"},
		{described{scheme: "s3", grant: "<URI>AllUsers</URI>"}, "an access list of its own"},
		{described{scheme: "gs", members: `"temporaryHold": false`}, ""},
		{described{scheme: "gs", members: `"temporaryHold": true`}, "a hold or a retention period"},
		{described{scheme: "gs", members: `"eventBasedHold": true`}, "a hold or a retention period"},
		{described{scheme: "gs", members: `"retentionExpirationTime": "2030-01-01T00:00:00Z"`}, "a hold or a retention period"},
		{described{scheme: "gs", members: `"retention": {"mode": "Locked"}`}, "a hold or a retention period"},
	} {
		store, _ := c.object.serve(t)
		if found, err := store.Properties(t.Context(), c.object.scheme+"://bucket/a"); err != nil || found.Unkept != c.want {
			t.Errorf("%+v gives %q, %v", c.object, found.Unkept, err)
		}
	}
}

func TestWritesCarryKeysAndAccessLists(t *testing.T) {
	const sse = "X-Amz-Server-Side-Encryption"
	for _, c := range []struct {
		object described
		want   []string
	}{
		{
			described{scheme: "s3", headers: map[string]string{sse: "aws:kms", sse + "-Aws-Kms-Key-Id": "k", sse + "-Bucket-Key-Enabled": "true"}},
			[]string{sse + ":[aws:kms]", sse + "-Aws-Kms-Key-Id:[k]", sse + "-Bucket-Key-Enabled:[true]"},
		},
		{
			described{scheme: "gs", members: `"kmsKeyName": "cryptoKeys/k/cryptoKeyVersions/3", "acl": [{"entity": "group-a", "role": "READER"}]`},
			[]string{"kmsKeyName:[cryptoKeys/k]", `"entity":"group-a"`, `"role":"READER"`},
		},
	} {
		store, uploads := c.object.serve(t)
		url := c.object.scheme + "://bucket/a"
		all, err := store.Properties(t.Context(), url)
		must(t, err)
		for _, kept := range []objects.Properties{all, all.Protection()} {
			_, err := store.Create(t.Context(), url, strings.NewReader("rows"), kept)
			if len(uploads) == 0 {
				t.Fatalf("nothing was sent: %v", err)
			}
			sent := <-uploads
			for _, want := range c.want {
				if !strings.Contains(sent, want) {
					t.Errorf("an upload lacks %s:\n%s", want, sent)
				}
			}
		}
	}
}
