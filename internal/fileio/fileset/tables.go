package fileset

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
)

// piece matches a partition's folder, and the files that one job writes side by side.
var piece = regexp.MustCompile(`^[^=]+=|^(part|data)[-_.]\d`)

// Tables lists the tables in a folder: each file and each subfolder, unless they are the pieces of one table.
// Any other source is one table.
func Tables(source string) ([]string, error) {
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		_, err := Expand(source)
		return []string{source}, err
	}
	if err := (plainFolders{}).check(source); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return nil, fault.Reading(source, err)
	}
	var tables []string
	pieces := 0
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || (!entry.IsDir() && holdsNoRows(name)) || holdsOnlyQuarantines(filepath.Join(source, name)) {
			continue
		}
		tables = append(tables, filepath.Join(source, name))
		if piece.MatchString(name) {
			pieces++
		}
	}
	if pieces > 0 && pieces == len(tables) {
		return []string{source}, nil
	}
	return tables, nil
}

// holdsOnlyQuarantines reports a folder that --quarantine-dir named.
func holdsOnlyQuarantines(folder string) bool {
	entries, _ := os.ReadDir(folder) // A file has none.
	isOther := func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), convention.QuarantineFolderPrefix)
	}
	return len(entries) > 0 && !slices.ContainsFunc(entries, isOther)
}
