package discover

import (
	"regexp"
	"slices"
)

var dataFileName = regexp.MustCompile(`(?i)\.(csv|tsv|txt|dat|json|jsonl|ndjson|xml|xlsx?|avro|orc|parquet)(\.(gz|zst|zip))?$`)

// fileLines are the columns that say where a loader read each row. Both are empty if the table has no such pair.
type fileLines struct{ file, line string }

// findFileLines goes by values alone: a column of files' names, and one that counts the rows of each file.
// A file that is loaded again under another name has new values in both.
func (t *table) findFileLines() fileLines {
	for _, file := range t.names {
		namesFiles := !slices.ContainsFunc(t.records, func(r record) bool { return !dataFileName.MatchString(r[file]) })
		if !namesFiles || t.loaders.Writer(file) != "" || len(t.records) < max(fewestRows, 2*t.profiles[file].distinct) {
			continue
		}
		for _, line := range t.withShape(integer) {
			if t.countsRowsOf(line, file) {
				return fileLines{file, line}
			}
		}
	}
	return fileLines{}
}

// countsRowsOf reports a number that starts at the top of each file and leaves no gap. A header may take the first line.
func (t *table) countsRowsOf(line, file string) bool {
	if countDistinct(t.records, file, line) < len(t.records) {
		return false
	}
	files := groupBy(t.records, []string{file})
	counted := 0
	for _, rows := range files {
		p := newProfile(line, rows)
		if p.least <= 2 && p.span() < float64(len(rows)) {
			counted++
		}
	}
	return len(files) > 1 && 10*counted >= 9*len(files)
}
