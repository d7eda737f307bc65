package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// maxFileSize holds ten years of readings a minute as CSV.
const maxFileSize = 256 << 20

// File is a history file that has been read.
type File struct {
	Path string
	// HasNames is set for a saved reply or an export in which --job or --subscription picks what to read.
	HasNames bool
	// NeedsTimeFormat is set if only --time-format said whether its day or its month is first.
	NeedsTimeFormat bool
	evidence        Evidence
	// failure is the error that the file is a record of.
	failure error
}

// Name is the file's path.
func (f *File) Name() string { return f.Path }

// Fetch returns all that the file holds.
func (f *File) Fetch(context.Context, Period) (Evidence, error) { return f.evidence, f.failure }

// Split reads a [METRIC=]FILE argument. The name of a file that exists is never split.
func Split(argument string) (metric, path string) {
	metric, path, found := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); err == nil || !found || strings.ContainsAny(metric, `/\`) {
		return "", argument
	}
	return metric, path
}

// parseMetric reads the name of a metric.
func parseMetric(name string) (audit.Metric, error) {
	if i := words.Match(name, metricNames()); i >= 0 {
		return Metrics()[i], nil
	}
	return "", fmt.Errorf("%q is not a metric; use %s", name, metricList())
}

// ReadFiles reads the files that [METRIC=]FILE arguments name. A time with no zone is in the zone of now.
// The error is that of the first that could not be read. Each of those is returned too, as a source that fails.
func ReadFiles(arguments []string, pipeline google.Pipeline, now time.Time, timeFormat string) (files []*File, first error) {
	for _, argument := range arguments {
		file, err := readFile(argument, pipeline, now, timeFormat)
		if err != nil {
			_, path := Split(argument)
			file = &File{Path: path, failure: err}
			first = cmp.Or(first, err)
		}
		for _, other := range files {
			file.noteDisagreement(other)
		}
		files = append(files, file)
	}
	return files, first
}

func readFile(argument string, pipeline google.Pipeline, now time.Time, timeFormat string) (*File, error) {
	name, path := Split(argument)
	only, err := parseMetric(name)
	if name != "" && err != nil {
		return nil, fault.Inputf("--history %s: %w", argument, err)
	}
	f := &File{Path: path}
	text, err := textfile.ReadSmall(path, maxFileSize)
	switch {
	case err != nil:
	case isJSON(text):
		err = f.readReplies(text, only, pipeline, now)
	default:
		err = f.readCSV(text, only, pipeline, now, timeFormat)
	}
	maps.DeleteFunc(f.evidence.History, func(metric audit.Metric, _ []audit.Point) bool { return !isWanted(metric, only) })
	if err == nil && f.failure == nil && len(f.evidence.History) == 0 && !f.evidence.has(committedOffset) && len(f.evidence.Problems) == 0 {
		f.evidence.addProblem(fmt.Sprintf("The history %s has no readings.", path),
			"Check the name, the project and the dates that it was exported for.")
	}
	return f, err
}

// isWanted reports whether a metric comes with the only one that was asked for, as the jobs do with their workers' series.
func isWanted(metric, only audit.Metric) bool {
	ofJobs := metric == audit.VCPUs || metric == audit.Jobs || metric == audit.Replacements
	return only == "" || metric == only || ofJobs && (only == audit.Workers || only == audit.Jobs)
}

func errNoMetric(form string) error {
	return fmt.Errorf("is %s, which does not say what it measures; give it as --history METRIC=FILE, with one of %s", form, metricList())
}

// noteDisagreement says where this file loses to an earlier one.
func (f *File) noteDisagreement(earlier *File) {
	for _, metric := range Metrics() {
		if metric == audit.Jobs || isTally(metric) {
			continue
		}
		theirs := earlier.evidence.History[metric]
		for _, point := range f.evidence.History[metric] {
			i, found := slices.BinarySearchFunc(theirs, point, byTime)
			if found && isKnown(point) && isKnown(theirs[i]) && *point.Value != *theirs[i].Value {
				f.evidence.addProblem(fmt.Sprintf("The histories %s and %s give %s as %v and %v at %s. The first was used.",
					earlier.Path, f.Path, metric, *theirs[i].Value, *point.Value, point.Time.Format(time.RFC3339)),
					"Check that both are of the same pipeline, and that their times have a zone.")
				break
			}
		}
	}
}

// sortAndMerge sorts a file's points and merges those of one time, which must not disagree.
func (f *File) sortAndMerge(metric audit.Metric, points []audit.Point) ([]audit.Point, error) {
	slices.SortStableFunc(points, byTime)
	merged := points[:0]
	for _, point := range points {
		switch last := len(merged) - 1; {
		case last < 0 || !merged[last].Time.Equal(point.Time):
			merged = append(merged, point)
		case !isKnown(merged[last]):
			merged[last] = point
		case isKnown(point) && *point.Value != *merged[last].Value:
			return nil, fault.Inputf("the history %s repeats the time %s, and gives %s as both %v and %v; "+
				"give one series a metric, and write times with their zone",
				f.Path, point.Time.Format(time.RFC3339), metric, *merged[last].Value, *point.Value)
		case isKnown(point):
			f.note(fmt.Sprintf("The history %s repeats some times with the same readings, and each was read once.", f.Path))
		}
	}
	return merged, nil
}

func (f *File) note(text string) { f.evidence.Notes = appendOnce(f.evidence.Notes, text) }
