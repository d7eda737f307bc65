package duckdb

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDefaultMemoryLimitStaysUnderACap(t *testing.T) {
	const status = "VmSize:\t 2097152 kB\nVmData:\t  102400 kB\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  uint64
	}{
		"no cap": {map[string]string{"proc/self/limits": "Max address space  unlimited  unlimited  bytes\n"}, DefaultMemoryLimit},
		"ulimit -v": {map[string]string{
			"proc/self/limits": "Max address space  3221225472  unlimited  bytes\n", "proc/self/status": status,
		}, 512 << 20},
		"ulimit -d": {map[string]string{
			"proc/self/limits": "Max data size  524288000  unlimited  bytes\n", "proc/self/status": status,
		}, 200 << 20},
		"a parent cgroup": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "536870912\n",
		}, 256 << 20},
		"an old container": {map[string]string{
			"proc/self/cgroup": "5:cpu:/\n4:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1677721600\n",
		}, 1000 << 20},
	} {
		root := fstest.MapFS{}
		for path, content := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := defaultMemoryLimit(root); got != test.want {
			t.Errorf("%s: got %d MiB, want %d", name, got>>20, test.want>>20)
		}
	}
}

func TestAdviceOnMemory(t *testing.T) {
	session, err := Engine{MemoryLimit: 1 << 20}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	// DuckDB's words for a refusal by the system. A real one may as well hit Go's runtime, which cannot be caught.
	const refusal = "SELECT error('Failed to allocate block of 4096 bytes (bad allocation)')"
	for query, want := range map[string]string{refusal: "lower --memory-limit", "SELECT list(range) FROM range(9999999)": "MiB used); "} {
		if _, err := session.Query(t.Context(), query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
