package fileset

import (
	"path/filepath"
	"strings"
)

// Root returns the folder that a source's files lie in or below, and whether it takes in subfolders.
func Root(source string) (root string, descends bool) {
	root, pattern := split(source)
	if pattern == "" {
		return filepath.Dir(source), false
	}
	return root, strings.Contains(pattern, "/") || strings.Contains(pattern, "**")
}

// Below returns the file at path as a source with that Root lists it.
func Below(root, path string) File {
	name, _ := filepath.Rel(root, path) // A file that is not below the root is in none of its folders.
	return File{Path: path, Folders: folders(filepath.ToSlash(name))}
}

// AbovePartitions returns the nearest folder, from an absolute one upward, that is not a name=value folder.
func AbovePartitions(folder string) string {
	for strings.Index(filepath.Base(folder), "=") > 0 {
		folder = filepath.Dir(folder)
	}
	return folder
}

// CheckPlain refuses a set with a file that a table format manages.
func (s Set) CheckPlain() error {
	plain := plainFolders{}
	for _, file := range s.Files {
		if err := plain.check(file.Path); err != nil {
			return err
		}
	}
	return nil
}
