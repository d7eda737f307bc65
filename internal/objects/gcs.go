package objects

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"google.golang.org/api/googleapi"

	"github.com/unreplay/unreplay/internal/google"
)

type gcsBucket struct {
	handle *storage.BucketHandle
	bucket *blob.Bucket
}

type gcsProperties = storage.ObjectAttrs

func openGCS(ctx context.Context, access google.Access, name string) (service, error) {
	// Google's client would follow this variable unchecked, and send the credentials there in the clear.
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" && access.Endpoint == "" {
		access.Endpoint = emulator
		if !strings.Contains(emulator, "://") {
			access.Endpoint = "http://" + emulator
		}
	}
	options, err := access.Options("/storage/v1/")
	if err != nil {
		return nil, err
	}
	client, err := storage.NewClient(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, err
	}
	// Every write is conditional, and only what is ours is deleted, so any call may be repeated.
	client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(maxAttempts),
		storage.WithBackoff(gax.Backoff{Initial: 2 * firstPause}), storage.WithErrorFunc(mayPass))
	bucket, err := gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: client})
	return gcsBucket{client.Bucket(name), bucket}, err
}

// mayPass adds a request that timed out or got no reply to what Google's client retries.
func mayPass(err error) bool {
	_, unanswered := errors.AsType[interface {
		error
		Timeout() bool
	}](err)
	return storage.ShouldRetry(err) || (unanswered && google.LoginError(err) == nil)
}

func (b gcsBucket) portable() *blob.Bucket { return b.bucket }

func gcsObject(attributes *storage.ObjectAttrs) Object {
	version := strconv.FormatInt(attributes.Generation, 10)
	return Object{URL: attributes.Name, Size: attributes.Size, Version: version, Modified: attributes.Updated}
}

// at is the object on condition that it is that version, or with no version that there is none.
func (b gcsBucket) at(key, version string) *storage.ObjectHandle {
	generation, _ := strconv.ParseInt(version, 10, 64) // With any other text no condition is set, which the client refuses.
	return b.handle.Object(key).If(storage.Conditions{GenerationMatch: generation, DoesNotExist: version == ""})
}

func (b gcsBucket) stat(ctx context.Context, key string) (Object, error) {
	attributes, err := b.handle.Object(key).Attrs(ctx)
	if err != nil {
		return Object{}, err
	}
	return gcsObject(attributes), nil
}

func (b gcsBucket) beforeList(prefix string, as func(any) bool) {
	var query *storage.Query
	as(&query)
	query.Prefix, query.Projection = prefix, storage.ProjectionNoACL
}

func (b gcsBucket) listed(item *blob.ListObject) Object {
	var attributes storage.ObjectAttrs
	item.As(&attributes)
	if item.IsDir {
		return Object{URL: attributes.Prefix}
	}
	return gcsObject(&attributes)
}

func (b gcsBucket) beforeRead(key, version string, as func(any) bool) {
	var handle **storage.ObjectHandle
	as(&handle)
	*handle = b.handle.Object(key)
	if version != "" {
		*handle = b.at(key, version)
	}
	// An object stored with gzip as its encoding would otherwise come unpacked, and whole.
	*handle = (*handle).ReadCompressed(true)
}

func (b gcsBucket) versionRead(reader *blob.Reader) string {
	var reply *storage.Reader
	reader.As(&reply)
	return strconv.FormatInt(reply.Attrs.Generation, 10)
}

func (b gcsBucket) properties(ctx context.Context, key string) (Properties, error) {
	attributes, err := b.handle.Object(key).Attrs(ctx)
	if err != nil {
		return Properties{}, err
	}
	kept := Properties{gcs: attributes}
	switch {
	case attributes.TemporaryHold || attributes.EventBasedHold || attributes.Retention != nil || !attributes.RetentionExpirationTime.IsZero():
		kept.Unkept = "a hold or a retention period"
	case attributes.CustomerKeySHA256 != "":
		kept.Unkept = "an encryption key that the customer supplies"
	}
	return kept, nil
}

func (b gcsBucket) beforeWrite(key, version string, size int64, kept Properties, as func(any) bool) {
	var handle **storage.ObjectHandle
	as(&handle)
	*handle = b.at(key, version)
	var writer *storage.Writer
	as(&writer)
	// The client sets aside a whole chunk for each upload.
	writer.ChunkSize = int(min(size+1, pieceSize))
	from := kept.gcs
	if from == nil {
		return
	}
	writer.ContentType, writer.ContentEncoding, writer.ContentLanguage = from.ContentType, from.ContentEncoding, from.ContentLanguage
	writer.ForceEmptyContentType = from.ContentType == ""
	writer.CacheControl, writer.ContentDisposition = from.CacheControl, from.ContentDisposition
	writer.Metadata, writer.Contexts, writer.CustomTime = from.Metadata, from.Contexts, from.CustomTime
	writer.StorageClass, writer.ACL = from.StorageClass, from.ACL
	// An object names the version of its key, and a write takes only the key.
	writer.KMSKeyName, _, _ = strings.Cut(from.KMSKeyName, "/cryptoKeyVersions/")
}

func (b gcsBucket) remove(ctx context.Context, key, version string) error {
	if version == "" {
		return b.handle.Object(key).Delete(ctx)
	}
	return b.at(key, version).Delete(ctx)
}

func (b gcsBucket) answer(err error) answer {
	reply := answer{permissions: "roles/storage.objectViewer on the bucket, or for a repair roles/storage.objectUser"}
	if refusal, answered := errors.AsType[*googleapi.Error](err); answered {
		reply.status, reply.code = refusal.Code, http.StatusText(refusal.Code)
	}
	if login := google.LoginError(err); login != nil {
		reply.advice = login.Error()
	}
	switch {
	case errors.Is(err, storage.ErrBucketNotExist):
		reply.code = noSuchBucket
	case errors.Is(err, storage.ErrObjectNotExist):
		reply.status = http.StatusNotFound
	}
	return reply
}
