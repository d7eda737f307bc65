package fileset

import (
	"regexp"
	"strconv"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// icebergLog is the folder of an Iceberg table's metadata.
const icebergLog = "metadata"

// IsIcebergMetadata reports whether a file is an Iceberg table's metadata, and not another tool's with a name like that.
func IsIcebergMetadata(path string) bool { return Place{}.isIcebergMetadata(path) }

var versionNumber = regexp.MustCompile(`^v?(\d*)`)

// refuseIceberg is the error for a path in the table that lies in folder.
func (p Place) refuseIceberg(path, folder string) error {
	entries, _ := p.readDir(Join(folder, icebergLog)) // It has just been read.
	newest, most := "NAME.metadata.json", -1
	for _, entry := range entries {
		version, _ := strconv.Atoi(versionNumber.FindStringSubmatch(entry.Name())[1]) // A name with no number counts as the first.
		if icebergMetadata.MatchString(entry.Name()) && version >= most {
			newest, most = entry.Name(), version
		}
	}
	return fault.Inputf("%s cannot be read as plain files: %s is an Iceberg table, and only its log, %s, says which files and rows are live. "+
		"To audit files beside the table, give a folder or pattern that leaves it out. To audit the table, give its REST catalog as "+
		"iceberg+https://CATALOG --table NAMESPACE.TABLE, or its newest metadata file: %s",
		path, folder, icebergLog, words.Command("unreplay", "audit", Join(folder, icebergLog+"/"+newest)))
}
