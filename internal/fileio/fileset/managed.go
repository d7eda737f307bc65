package fileset

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
)

// tableLog is a name by which a table format marks a folder as its own.
type tableLog struct{ name, owner string }

var tableLogs = []tableLog{
	{"_delta_log", "a Delta Lake table"},
	{".hoodie", "a Hudi table"},
	{".hoodie_partition_metadata", "a partition of a Hudi table"},
	{"_spark_metadata", "the output of Spark's file sink"},
}

var (
	icebergMetadata = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)
	icebergVersion  = regexp.MustCompile(`^(version-hint\.te?xt|(v\d+|\d+(-[\w-]+)?)(\.gz)?\.metadata\.json(\.gz)?)$`)
)

// plainFolders holds the folders that are known to be outside any managed table.
type plainFolders struct {
	Place
	known map[string]bool
}

func (p Place) plainFolders() plainFolders { return plainFolders{p, map[string]bool{}} }

// check refuses a path that is in a managed table, either as it is spelled or where its links lead.
func (p plainFolders) check(path string) error {
	spelled, err := Abs(path)
	if err != nil {
		return Missing(path, err)
	}
	for _, folder := range []string{spelled, Real(path)} {
		for ; !p.known[folder]; folder = Dir(folder) {
			if owner, log := p.managerOf(folder); log == icebergLog {
				return p.refuseIceberg(path, folder)
			} else if owner != "" {
				return fault.Inputf("%s cannot be read as plain files: %s is %s, and only its log, %s, says which files and rows are live. "+
					"Export the table to another folder with an engine that reads the log, such as Spark, and audit the export; "+
					"to audit files beside the table, give a folder or pattern that leaves it out", path, folder, owner, log)
			}
			p.known[folder] = true
		}
	}
	return nil
}

// managerOf says what manages a folder and where its log is. Both are empty for an ordinary folder.
func (p Place) managerOf(folder string) (owner, log string) {
	for _, log := range tableLogs {
		if _, err := p.Stat(Join(folder, log.name)); err == nil {
			return log.owner, log.name
		}
	}
	entries, _ := p.readDir(Join(folder, icebergLog)) // Most folders have none.
	for _, entry := range entries {
		if p.isIcebergMetadata(Join(folder, icebergLog+"/"+entry.Name())) {
			return "an Iceberg table", icebergLog
		}
	}
	return "", ""
}

// isIcebergMetadata looks inside a file with no version in its name, as other tools write NAME.metadata.json too.
func (p Place) isIcebergMetadata(path string) bool {
	if icebergVersion.MatchString(filepath.Base(path)) {
		return true
	}
	if !icebergMetadata.MatchString(path) {
		return false
	}
	start, err := File{Path: path, place: p}.start()
	return err != nil || bytes.Contains(start, []byte(`"format-version"`)) || bytes.Contains(start, []byte(`"table-uuid"`))
}

// isInTableLog reports a name that is part of a table format's own records.
func isInTableLog(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(tableLogs, func(log tableLog) bool { return slices.Contains(parts, log.name) })
}
