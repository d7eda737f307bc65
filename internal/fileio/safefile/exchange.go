//go:build linux || darwin

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Exchange gives two files each other's names in one step, so that neither is ever missing or overwritten.
// Where the disk cannot do that, the error is errors.ErrUnsupported.
func Exchange(a, b string) error {
	err := exchange(a, b)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EXDEV) {
		return errors.ErrUnsupported
	}
	return err
}

// Storage returns the device that a file is on, and how many names it has there.
func Storage(info fs.FileInfo) (device, names uint64, err error) {
	stat := info.Sys().(*syscall.Stat_t)
	return uint64(stat.Dev), uint64(stat.Nlink), nil //nolint:unconvert // Their types vary by system.
}

// CopyAccess gives a file the owner, group, permissions and extended attributes of another. Linux keeps access lists among those.
func CopyAccess(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	if err := os.Chown(to, int(stat.Uid), int(stat.Gid)); err != nil {
		return err
	}
	if err := copyAttributes(from, to); err != nil {
		return err
	}
	return os.Chmod(to, info.Mode())
}

// mostAttributeBytes is Linux's limit on a value, and on the list of names.
const mostAttributeBytes = 64 << 10

func copyAttributes(from, to string) error {
	const accessList = "system.posix_acl_access"
	_ = unix.Removexattr(to, accessList) // It has one only if its folder gave it one.
	buffer := make([]byte, mostAttributeBytes)
	size, err := unix.Listxattr(from, buffer)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	// These vouch for the old content.
	digests := []string{"", "security.ima", "security.evm"}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if slices.Contains(digests, name) {
			continue
		}
		size, err := unix.Getxattr(from, name, buffer)
		if err != nil {
			return err
		}
		if err := unix.Setxattr(to, name, buffer[:size], 0); err != nil {
			return err
		}
	}
	return nil
}
