//go:build !linux

package repeats

func preferHugePages([]byte) {}
