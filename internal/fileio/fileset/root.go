package fileset

import (
	"path/filepath"
	"strings"
)

// Root returns the folder that a source's files lie in or below, and whether it takes in subfolders.
func (p Place) Root(source string) (root string, descends bool) {
	root, pattern := p.split(source)
	if pattern == "" {
		return Dir(source), false
	}
	return root, strings.Contains(pattern, "/") || strings.Contains(pattern, "**")
}

// Below returns the file at path as a source with that Root lists it.
func Below(root, path string) File {
	name, _ := Within(root, path) // A file that is not below the root is in none of its folders.
	return File{Path: path, Folders: folders(name)}
}

// AbovePartitions returns the nearest folder, from an absolute one upward, that is not a name=value folder.
func AbovePartitions(folder string) string {
	for strings.Index(filepath.Base(folder), "=") > 0 && folder != Dir(folder) {
		folder = Dir(folder)
	}
	return folder
}

// CheckPlain refuses some of a source's files if a table format manages any.
func (p Place) CheckPlain(source string, s Set) error {
	if root, pattern := p.split(source); p.tree != nil && pattern != "" {
		_, _ = p.glob(root, pattern) // One listing answers for all the folders. Without it, each is asked about.
	}
	plain := p.plainFolders()
	for _, file := range s.Files {
		if err := plain.check(file.Path); err != nil {
			return err
		}
	}
	return p.Err()
}
