package duckdb

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

const (
	// memoryBeside is what the process may need beside the engine's limit.
	memoryBeside = 600 << 20
	// leastMemoryLimit is what the smallest audit needs.
	leastMemoryLimit = 64 << 20
	uncapped         = math.MaxUint64
)

var errMemoryRefused = errors.New("the system refused more memory, as under a ulimit or a container's cap; " +
	"lower --memory-limit so that work spills to disk sooner, or lift the cap")

// memoryLimitError is DuckDB's message on reaching its own limit.
type memoryLimitError string

func (e memoryLimitError) Error() string {
	if defaultMemoryLimit(os.DirFS("/")) < DefaultMemoryLimit {
		return string(e) + "; a ulimit or a container caps this process's memory, " +
			"so lift that cap before allowing more with --memory-limit"
	}
	return string(e) + "; raise --memory-limit"
}

func isOutOfMemory(err error) bool {
	_, atLimit := errors.AsType[memoryLimitError](err)
	return atLimit || errors.Is(err, errMemoryRefused)
}

// defaultMemoryLimit is DefaultMemoryLimit, or less under a cap that Linux shows in the file system at root.
func defaultMemoryLimit(root fs.FS) uint64 {
	room := min(roomUnder(root, "address space", "VmSize"), roomUnder(root, "data size", "VmData"), cgroupCap(root))
	limit := room - min(room/2, memoryBeside)
	return min(max(limit, leastMemoryLimit), DefaultMemoryLimit)
}

// roomUnder is what is left of a ulimit. Much of one is taken at the start, by addresses that Go and the libraries reserve.
func roomUnder(root fs.FS, limitName, useName string) uint64 {
	limit, ok := numberAfter(root, "proc/self/limits", "Max "+limitName)
	if !ok {
		return uncapped
	}
	usedKiB, _ := numberAfter(root, "proc/self/status", useName+":")
	return limit - min(limit, usedKiB<<10)
}

// cgroupCap is the lowest cap on the process's control group and those above it, in either version.
func cgroupCap(root fs.FS) uint64 {
	lowest := uint64(uncapped)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(line, ":")
		file, ok := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for group = path.Clean("/" + group); ok; group = path.Dir(group) {
			if limit, capped := numberAfter(root, path.Join("sys/fs/cgroup", controller, group, file), ""); capped {
				lowest = min(lowest, limit)
			}
			ok = group != "/"
		}
	}
	return lowest
}

// numberAfter reads the number on the line that starts with label.
func numberAfter(root fs.FS, file, label string) (uint64, bool) {
	content, _ := fs.ReadFile(root, file) // Other systems have no such file.
	match := regexp.MustCompile(`(?m)^` + label + `\s*(\d+)`).FindSubmatch(content)
	if match == nil {
		return 0, false
	}
	number, err := strconv.ParseUint(string(match[1]), 10, 64)
	return number, err == nil
}
