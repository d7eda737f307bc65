// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Skip skips a test that lacks something. In CI nothing may be lacking, so there it fails.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("cannot skip in CI: %s", reason)
	}
	t.Skip(reason)
}

// Shared returns the path of a file of the public data sets, which lie beside the repository.
func Shared(t testing.TB, name string) string {
	t.Helper()
	return beside(t, "data", name)
}

// Inputs returns the folder of small inputs with known answers, which lies beside the repository.
func Inputs(t testing.TB) string {
	t.Helper()
	return beside(t, "inputs", ".")
}

func beside(t testing.TB, folder, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", folder, name)
	if _, err := os.Stat(path); err != nil {
		Skip(t, "this test needs ../shared/"+folder+": "+err.Error())
	}
	return path
}

// Program returns the path of an installed program, from the PATH or else the last match of a pattern.
func Program(t testing.TB, name string, patterns ...string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	Skip(t, "this test needs "+name+", which is not installed")
	return ""
}

// FreePort returns a loopback port that nothing is listening on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }() // It was never used.
	return listener.Addr().(*net.TCPAddr).Port
}
