package safefile

import "golang.org/x/sys/unix"

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

// IsOpenToWrite cannot tell here.
func IsOpenToWrite(string) bool { return false }
