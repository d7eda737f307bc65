package fileset

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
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
type plainFolders map[string]bool

// check refuses a path that is in a managed table, either as it is spelled or where its links lead.
func (p plainFolders) check(path string) error {
	spelled, err := filepath.Abs(path)
	if err != nil {
		return Missing(path, err)
	}
	for _, folder := range []string{spelled, safefile.Real(path)} {
		for ; !p[folder]; folder = filepath.Dir(folder) {
			if owner, log := managerOf(folder); log == icebergLog {
				return refuseIceberg(path, folder)
			} else if owner != "" {
				return fault.Inputf("%s cannot be read as plain files: %s is %s, and only its log, %s, says which files and rows are live. "+
					"Export the table to another folder with an engine that reads the log, such as Spark, and audit the export; "+
					"to audit files beside the table, give a folder or pattern that leaves it out", path, folder, owner, log)
			}
			p[folder] = true
		}
	}
	return nil
}

// managerOf says what manages a folder and where its log is. Both are empty for an ordinary folder.
func managerOf(folder string) (owner, log string) {
	for _, log := range tableLogs {
		if _, err := os.Stat(filepath.Join(folder, log.name)); err == nil {
			return log.owner, log.name
		}
	}
	entries, _ := os.ReadDir(filepath.Join(folder, "metadata")) // Most folders have none.
	for _, entry := range entries {
		if isIcebergMetadata(filepath.Join(folder, "metadata", entry.Name())) {
			return "an Iceberg table", icebergLog
		}
	}
	return "", ""
}

// isIcebergMetadata looks inside a file with no version in its name, as other tools write NAME.metadata.json too.
func isIcebergMetadata(path string) bool {
	if icebergVersion.MatchString(filepath.Base(path)) {
		return true
	}
	if !icebergMetadata.MatchString(path) {
		return false
	}
	start, err := File{Path: path}.start()
	return err != nil || bytes.Contains(start, []byte(`"format-version"`)) || bytes.Contains(start, []byte(`"table-uuid"`))
}

// isInTableLog reports a name that is part of a table format's own records.
func isInTableLog(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(tableLogs, func(log tableLog) bool { return slices.Contains(parts, log.name) })
}
