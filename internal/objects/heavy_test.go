//go:build heavy

package objects_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/unreplay/unreplay/internal/objects/objectstest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestHeavyS3(t *testing.T) {
	server := objectstest.StartS3(t)
	testStore(t, server)
	server.Setenv(t)
	t.Run("pages", func(t *testing.T) { testPages(t, server) })
	t.Run("properties", func(t *testing.T) { testS3Properties(t, server) })
	t.Run("locks", func(t *testing.T) { testS3Locks(t, server) })
	t.Run("parts", func(t *testing.T) { testConditionsOfParts(t, server) })
	t.Run("credentials", func(t *testing.T) {
		bucket := server.NewBucket(t)
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		clitest.Run(t, "audit", bucket+"/events").Want(3, "credentials were not accepted").Without("hunter2")
		t.Setenv("AWS_ACCESS_KEY_ID", "")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "")
		for _, other := range []string{"CONTAINER_CREDENTIALS_RELATIVE_URI", "CONTAINER_CREDENTIALS_FULL_URI", "WEB_IDENTITY_TOKEN_FILE"} {
			t.Setenv("AWS_"+other, "")
		}
		clitest.Run(t, "audit", bucket+"/events").Want(3, "no AWS credentials", "AWS_PROFILE")
	})
	t.Run("archived", func(t *testing.T) {
		l := newLake(t, server, replayed)
		archive := server.Behind(t, func(c objectstest.Call) {
			if c.Method != http.MethodGet || !c.Names("b.csv") {
				c.Pass()
				return
			}
			c.Refuse(http.StatusForbidden)
			_, _ = c.ResponseWriter.Write([]byte("<Error><Code>InvalidObjectState</Code></Error>"))
		})
		run(t, archive, "audit", l.root).Want(3, l.root+"/day=1/b.csv", "is archived")
	})
}

func testS3Properties(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, replayed)
	client, bucket, key := server.S3Client(), aws.String(strings.TrimPrefix(l.bucket, "s3://")), aws.String("events/day=1/b.csv")
	_, err := client.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: bucket, Key: key, Body: strings.NewReader(replayed["day=1/b.csv"]), ContentType: aws.String("text/csv"),
		CacheControl: aws.String("no-store"), Metadata: map[string]string{"owner": "a b%20c"}, Tagging: aws.String("team=data%20eng"),
		StorageClass: types.StorageClassStandardIa,
	})
	must(t, err)
	l.plan().Want(0)
	for _, action := range []string{"apply", "undo"} {
		l.do(action).Want(0)
		head, err := client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: key})
		must(t, err)
		tags, err := client.GetObjectTagging(t.Context(), &s3.GetObjectTaggingInput{Bucket: bucket, Key: key})
		must(t, err)
		if aws.ToString(head.ContentType) != "text/csv" || aws.ToString(head.CacheControl) != "no-store" || head.Metadata["owner"] != "a b%20c" ||
			head.StorageClass != types.StorageClassStandardIa || len(tags.TagSet) != 1 || *tags.TagSet[0].Value != "data eng" {
			t.Errorf("after %s it has %+v and %v", action, head, tags.TagSet)
		}
	}
}

func testS3Locks(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, replayed)
	locking := func(name string) lake {
		locked := l
		locked.server = server.Behind(t, func(c objectstest.Call) {
			if c.Names(name) {
				c.ResponseWriter.Header().Set("X-Amz-Object-Lock-Mode", "GOVERNANCE")
			}
			c.Pass()
		})
		return locked
	}
	locking("c.csv").plan().Want(4, "c.csv has an object lock", "--cleaned-file")
	l.plan().Want(0)
	locking("c.csv").do("apply").Want(4, "c.csv has an object lock")
	locking(".quarantine-").do("apply").Want(4, "each new object in "+l.bucket+" gets an object lock")
	l.want(replayed, false)
	l.do("apply").Want(0)
	locking("c.csv").do("undo").Want(3, "run dedupe undo when").Without("--cleaned-file")
	l.do("undo").Want(0)
	l.want(replayed, false)
}

// A store may keep to the conditions of a small write, and not to those of an upload in parts.
func testConditionsOfParts(t *testing.T, server objectstest.Server) {
	files := map[string]string{"a.csv": header + strings.Repeat("a,"+strings.Repeat("x", 5000)+"\n", 1000)}
	l := newLake(t, server, files)
	l.plan().Want(0)
	careless := l
	careless.server = server.Behind(t, func(c objectstest.Call) {
		if c.URL.Query().Has("uploadId") {
			c.PassUnconditionally()
		} else {
			c.Pass()
		}
	})
	careless.do("apply").Want(4, "does not keep to the conditions")
	l.want(files, false)
	l.do("apply").Want(0, "Removed 999 rows")
}

func TestHeavyGCSPages(t *testing.T) { testPages(t, objectstest.StartGCS(t)) }

func testPages(t *testing.T, server objectstest.Server) {
	bucket := server.NewBucket(t)
	for i := range 1003 {
		server.Put(t, fmt.Sprintf("%s/%04d", bucket, i), nil)
	}
	list, err := server.Store.List(t.Context(), bucket+"/")
	if err != nil || len(list) != 1003 || list[1002].URL != bucket+"/1002" {
		t.Errorf("listed %d objects, and %v", len(list), err)
	}
}
