package fileset

import (
	"os"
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
func (p Place) Tables(source string) ([]string, error) {
	if p.tree != nil {
		source = Clean(source)
	}
	if info, err := p.Stat(source); err != nil || !info.IsDir() {
		_, err := p.Expand(source)
		return []string{source}, err
	}
	if err := p.plainFolders().check(source); err != nil {
		return nil, err
	}
	entries, err := p.readDir(source)
	if err != nil && p.isStoreFailure(err) {
		return nil, err
	}
	if err != nil {
		return nil, fault.Reading(source, err)
	}
	var tables []string
	pieces := 0
	for _, entry := range entries {
		name := entry.Name()
		isMark := strings.HasPrefix(name, ".") || (!entry.IsDir() && holdsNoRows(name))
		if isMark || (!entry.Type().IsRegular() && p.holdsOnlyQuarantines(Join(source, name))) {
			continue
		}
		tables = append(tables, Join(source, name))
		if piece.MatchString(name) {
			pieces++
		}
	}
	if pieces > 0 && pieces == len(tables) {
		return []string{source}, p.Err()
	}
	return tables, p.Err()
}

// holdsOnlyQuarantines reports a folder that --quarantine-dir named.
func (p Place) holdsOnlyQuarantines(folder string) bool {
	entries, _ := p.readDir(folder) // One that cannot be read fails when it is scanned.
	isOther := func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), convention.QuarantineFolderPrefix)
	}
	return len(entries) > 0 && !slices.ContainsFunc(entries, isOther)
}
