//go:build heavy

package iceberg_test

import (
	"os"
	osexec "os/exec"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

func TestHeavySuite(t *testing.T) { runSuite(t, 2, 10, enginetest.Run) }

// python is a script of testdata, with none of the user's settings. It reaches no store but one that its own environment names.
func python(t testing.TB, script string, args ...string) *osexec.Cmd {
	t.Helper()
	tools := os.Getenv("UNREPLAY_ICEBERG")
	if tools == "" {
		testenv.Skip(t, "this test needs pyiceberg and Spark: run .ci/iceberg FOLDER, and set UNREPLAY_ICEBERG to that folder")
	}
	path, err := filepath.Abs(filepath.Join("testdata", script))
	check(err)
	program, err := os.Executable()
	check(err)
	command := osexec.Command(filepath.Join(tools, "bin", "python"), append([]string{path}, args...)...)
	command.Dir = t.TempDir()
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + command.Dir, "TZ=UTC", "SPARK_LOCAL_IP=127.0.0.1",
		"PYTHONPYCACHEPREFIX=" + filepath.Join(tools, "cache"),
		"AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=" + objectstest.Region, "AWS_ACCESS_KEY_ID=" + objectstest.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + objectstest.SecretAccessKey, "UNREPLAY_ICEBERG=" + tools, "UNREPLAY=" + program, programVariable + "=1",
	}
	return command
}

func wantSuccess(t testing.TB, command *osexec.Cmd) {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output[max(0, len(output)-6000):])
	}
	t.Logf("%s", output)
}

// TestHeavySpark has Spark and pyiceberg write tables on the stand-in, and read what each other and a repair have left.
func TestHeavySpark(t *testing.T) {
	wantSuccess(t, python(t, "with_spark.py", icebergtest.Start(t).URL))
}

// TestHeavySeaweedFS repairs what pyiceberg wrote through a real catalog, in a real store, with signed requests.
func TestHeavySeaweedFS(t *testing.T) {
	command := python(t, "with_seaweedfs.py")
	server := objectstest.StartS3(t)
	command.Args = append(command.Args, server.Catalog, server.Endpoint)
	command.Env = append(command.Env, server.Env()...)
	wantSuccess(t, command)
}
