package objectstest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

const identities = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "List", "Tagging", "Write"],
	"credentials": [{"accessKey": "` + AccessKeyID + `", "secretKey": "` + SecretAccessKey + `"}]}]}`

// StartS3 starts SeaweedFS, which takes some seconds, so tests share one. It skips the test if that is not installed.
func StartS3(t testing.TB) Server {
	t.Helper()
	installed := os.Getenv("UNREPLAY_SEAWEEDFS")
	if installed == "" {
		testenv.Skip(t, "this test needs SeaweedFS: run .ci/seaweedfs FOLDER, and set UNREPLAY_SEAWEEDFS to that folder")
	}
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "s3.json"), []byte(identities), 0o600))
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.raftHashicorp",
		"-master.electionTimeout=1s", "-master.volumeSizeLimitMB=256", "-volume.max=5000", "-volume.minFreeSpace=0", "-filer", "-s3",
		"-s3.config=s3.json", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
	}
	ports, taken := map[string]string{}, map[int]bool{}
	for _, name := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc",
		"s3.port", "s3.port.grpc", "s3.port.iceberg",
	} {
		port := testenv.FreePort(t)
		for taken[port] {
			port = testenv.FreePort(t)
		}
		taken[port], ports[name] = true, strconv.Itoa(port)
		args = append(args, "-"+name+"="+ports[name])
	}
	log, err := os.Create(filepath.Join(folder, "log"))
	must(t, err)
	defer log.Close()
	weed := exec.Command(filepath.Join(installed, "bin", "weed"), args...)
	weed.Dir, weed.Stdout, weed.Stderr = folder, log, log
	// Each bucket would otherwise start with seven volumes.
	weed.Env = []string{"HOME=" + folder, "TMPDIR=" + folder, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1", "AWS_EC2_METADATA_DISABLED=true"}
	must(t, weed.Start())
	t.Cleanup(func() {
		_ = weed.Process.Kill() // It may have ended already.
		_ = weed.Wait()         // It reports the kill.
	})
	server := Server{Scheme: "s3", Endpoint: "http://127.0.0.1:" + ports["s3.port"], Catalog: "http://127.0.0.1:" + ports["s3.port.iceberg"]}
	server.Store = objects.New(server.Access())
	client := server.S3Client()
	server.makeBucket = func(name string) error {
		_, err := client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
		return err
	}
	if err := server.await(t.Context()); err != nil {
		written, _ := os.ReadFile(log.Name())
		t.Fatalf("SeaweedFS did not start: %v\n%s", err, written[max(0, len(written)-4000):])
	}
	return server
}

// S3Client is AWS's own, for what the product never does. It makes each request once.
func (s Server) S3Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint, Region: Region, UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(AccessKeyID, SecretAccessKey, ""),
	})
}

// await waits until an object can be written.
func (s Server) await(ctx context.Context) (err error) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if err = s.makeBucket("ready"); err == nil {
			_, err = s.Store.Create(ctx, "s3://ready/ready", bytes.NewReader([]byte("ready")), objects.Properties{})
			return err
		}
	}
	return fmt.Errorf("no bucket could be made: %w", err)
}
