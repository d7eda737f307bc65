package repair

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file says where a repair in place can keep its promises.

const orCleanedFile = "use --cleaned-file in place of --in-place"

// chooseQuarantine returns a plan's own folder. By default that is beside the table's folder, or beside a single file on a disk.
func chooseQuarantine(place fileset.Place, plan *dedupe.Plan, given string) (string, error) {
	if fileset.IsURL(given) && strings.Contains(given, "?") {
		return "", fault.Inputf("--quarantine-dir takes a bucket and a prefix, with no query")
	}
	root, descends := place.Root(plan.Source)
	root = fileset.Real(root)
	table := fileset.AbovePartitions(root)
	parent := fileset.Dir(table)
	// The readers of a store take every key under a prefix, however deep and whatever its name.
	descends = descends || (fileset.IsURL(table) && parent != table)
	if info, err := place.Stat(plan.Source); err == nil && !info.IsDir() && table == root && !descends {
		parent = root
	}
	parent = fileset.Real(cmp.Or(given, parent))
	where := "on the same disk"
	if scheme := schemeOf(table); scheme != "" {
		where = "such as " + scheme + "OTHER-BUCKET/quarantines"
	}
	if schemeOf(parent) != schemeOf(table) {
		return "", fault.Inputf("--quarantine-dir must lie in the same kind of place as the source, %s", where)
	}
	if _, inside := fileset.Within(table, parent); inside && (descends || table != root) {
		return "", fault.Refusedf("a quarantine in %s would lie inside %s, where a reader could pick it up; "+
			"choose a --quarantine-dir outside it, %s", parent, table, where)
	}
	if info, err := place.Stat(parent); err == nil && !info.IsDir() {
		return "", fault.Inputf("--quarantine-dir %s is a file, and a folder is needed", given)
	}
	return fileset.Join(parent, convention.QuarantineFolderPrefix+plan.ID), place.Err()
}

// schemeOf is empty for a path on a disk.
func schemeOf(path string) string {
	if !fileset.IsURL(path) {
		return ""
	}
	return path[:strings.Index(path, "://")+len("://")]
}

// checkPlain refuses files that a table format manages.
func checkPlain(place fileset.Place, plan *dedupe.Plan) error {
	err := place.CheckPlain(plan.Source, plannedSet(plan.InPlace))
	return cmp.Or(place.Err(), fault.As(fault.Refused, err))
}

// checkRewritable refuses a plan with a file that cannot be replaced unnoticed by all but those who count its rows.
func checkRewritable(place fileset.Place, plan *dedupe.Plan) error {
	if err := checkPlain(place, plan); err != nil {
		return err
	}
	lake := plan.InPlace
	names := map[string]string{}
	for _, file := range lake.Files {
		target := fileset.Real(file.Path)
		if other := names[target]; other != "" {
			return fault.Refusedf("%s and %s are now one file, whose rows are no copies of themselves; run dedupe plan again", other, file.Path)
		}
		names[target] = file.Path
		if !utf8.ValidString(file.Path) {
			return fault.Refusedf("the name %q is not UTF-8, so a plan cannot hold it; rename the file", file.Path)
		}
		if file.Removed == 0 {
			continue
		}
		if err := cmp.Or(checkOwnFile(file.Path, lake.QuarantineDir), checkNoSummary(place, lake, file.Path)); err != nil {
			return err
		}
	}
	return nil
}

// checkProperties refuses a plan with an object whose properties could not be kept.
func (r reach) checkProperties(ctx context.Context, lake *dedupe.InPlace) error {
	return r.each(ctx, len(lake.Files), func(ctx context.Context, i int) (err error) {
		if file := lake.Files[i]; r.store != nil && file.Removed > 0 {
			_, err = r.propertiesToKeep(ctx, file.Path, orCleanedFile)
		}
		return err
	})
}

func checkOwnFile(path, quarantine string) error {
	if fileset.IsURL(path) {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil {
		return fault.As(fault.Refused, fault.Reading(path, err))
	}
	device, names, err := safefile.Storage(info)
	switch {
	case err != nil:
		return cannotExchange(path)
	case !info.Mode().IsRegular():
		return fault.Refusedf("%s is a link to %s, which others may read too; repair the folder that holds that, "+
			"or give a pattern that leaves the link out", path, safefile.Real(path))
	case names > 1:
		return fault.Refusedf("%s has a hard link, which a rewrite would leave with the old rows; remove the other name, or %s",
			path, orCleanedFile)
	case device != deviceOf(quarantine):
		return fault.Refusedf("%s and the quarantine %s are on different disks, so the file could not be replaced in one step; "+
			"choose a --quarantine-dir on its disk", path, quarantine)
	case safefile.IsOpenToWrite(path):
		return fault.Refusedf("%s is open for writing, and rows written after its rewrite would miss it; "+
			"wait until its writer has closed it, or give a pattern or a range that leaves it out", path)
	}
	return nil
}

// deviceOf returns the device that a folder is on, or will be on once it is made.
func deviceOf(folder string) uint64 {
	info, err := os.Stat(folder)
	for err != nil && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		info, err = os.Stat(folder)
	}
	if err != nil {
		return 0
	}
	device, _, _ := safefile.Storage(info) // It has already worked on this system.
	return device
}

func cannotExchange(path string) error {
	return fault.Refusedf("the disk of %s cannot exchange it with the quarantine's file in one step, so a writer's rows could be lost; %s",
		path, orCleanedFile)
}

// checkNoSummary refuses a Parquet file below a _metadata file, from which Dask and pyarrow take the place of each row group.
func checkNoSummary(place fileset.Place, lake *dedupe.InPlace, path string) error {
	if fileset.Kind(lake.Format) != fileset.Parquet {
		return nil
	}
	table := fileset.AbovePartitions(lake.Root)
	for folder := fileset.Dir(path); ; folder = fileset.Dir(folder) {
		summary := fileset.Join(folder, "_metadata")
		if info, err := place.Stat(summary); err == nil && !info.IsDir() {
			return fault.Refusedf("%s records where the rows of each file lie, and its readers would misread a rewritten one; "+
				"move it away, and have its writer make it again after the repair", summary)
		}
		if folder == table || folder == fileset.Dir(folder) {
			return place.Err()
		}
	}
}

// lakeWarnings says what a rewrite may upset outside the files' rows.
func lakeWarnings(place fileset.Place, lake *dedupe.InPlace) []string {
	warnings := []string{"A loader that watches this folder for changed files may load the rewritten ones again."}
	inStore := fileset.IsURL(lake.Root)
	if inStore {
		warnings = append(warnings, "Loaders, policies and lifecycle rules that go by prefix cannot be seen from here. "+
			"Make sure that none loads "+lake.QuarantineDir+", opens it to more readers than the source has, or deletes it too soon.")
	}
	var outdated []string
	for _, file := range lake.Files {
		if file.Removed == 0 {
			continue
		}
		var sums []string
		for _, extension := range []string{".md5", ".sha1", ".sha256", ".sha512", ".crc", ".sig", ".asc"} {
			sums = append(sums, file.Path+extension)
		}
		// On a disk, Hadoop's goes to the quarantine. Its clients for stores do not read one.
		if inStore {
			sums = append(sums, checksumOf(file.Path))
		}
		for _, sum := range sums {
			if _, err := place.Stat(sum); err == nil {
				outdated = append(outdated, sum)
			}
		}
	}
	if len(outdated) > 0 {
		warnings = append(warnings, words.List(outdated, 3)+" will no longer match. Make each again after the repair.")
	}
	return warnings
}
