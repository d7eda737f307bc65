package duckdb

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Databases is the driver for DuckDB databases.
type Databases struct{ Engine }

// Files is the driver for CSV, JSON and Parquet. It takes any path, so it goes last in a list of drivers.
type Files struct{ Engine }

// About implements engine.Driver.
func (Databases) About() engine.About {
	return engine.About{Name: "DuckDB", Form: "a DuckDB database", Unavailable: CheckLinked()}
}

// Recognizes implements engine.Driver. It goes by the name too, so that a missing or damaged database is reported as one.
func (Databases) Recognizes(source string) bool {
	hasExtension := slices.Contains([]string{".duckdb", ".ddb", ".db"}, strings.ToLower(filepath.Ext(source)))
	return !fileset.IsURL(source) && (hasExtension || IsDatabase(source))
}

// Takes implements engine.Driver.
func (Databases) Takes(_, setting string) bool { return setting == "table" }

// Locate implements engine.Driver.
func (Databases) Locate(origin audit.Origin) (engine.Location, error) {
	if err := checkPath(origin.Source); err != nil {
		return engine.Location{}, err
	}
	if _, err := os.Stat(origin.Source); err != nil {
		return engine.Location{}, fileset.Missing(origin.Source, err)
	}
	return engine.Location{Name: origin.Table}, nil
}

func checkPath(source string) error {
	if !fileset.IsPath(source) {
		return engine.ErrUnknownSource
	}
	return CheckLinked()
}

// Open implements engine.Driver.
func (d Databases) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	return d.OpenTable(ctx, origin)
}

// About implements engine.Driver.
func (Files) About() engine.About {
	const form = "CSV, JSON or Parquet files, on a disk or at s3://BUCKET/PREFIX or gs://BUCKET/PREFIX"
	return engine.About{Name: "files", Form: form, Unavailable: CheckLinked()}
}

// Recognizes implements engine.Driver.
func (d Files) Recognizes(source string) bool { return !fileset.IsURL(source) || d.isStored(source) }

// kindsOfSetting gives the kinds of file that each setting describes.
var kindsOfSetting = map[string][]fileset.Kind{
	"quote":     {fileset.Delimited},
	"escape":    {fileset.Delimited},
	"no-header": {fileset.Delimited},
	"records":   {fileset.JSON},
	"null":      {fileset.Delimited, fileset.JSON},
}

// Takes implements engine.Driver. Files whose kind is not yet known take any setting of a file.
func (d Files) Takes(source, setting string) bool {
	kinds := kindsOfSetting[setting]
	if kinds == nil {
		return false
	}
	set, err := d.placeOf(context.Background(), source).Expand(source)
	return err != nil || slices.Contains(kinds, set.Kind)
}

// Locate implements engine.Driver.
func (d Files) Locate(origin audit.Origin) (engine.Location, error) {
	source := origin.Source
	if d.isStored(source) {
		return locateStored(source), CheckLinked()
	}
	if err := checkPath(source); err != nil || source == fileset.Stdin {
		return engine.Location{Name: fileset.StdinName}, err
	}
	set, err := fileset.Expand(source)
	if err != nil {
		return engine.Location{}, err
	}
	first := set.Files[0].Path
	location := engine.Location{Name: filepath.Clean(source), CleanedFile: "cleaned" + fileset.Ext(first)}
	if first == source {
		location.Name = filepath.Base(source)
		location.CleanedFile = strings.TrimSuffix(location.Name, fileset.Ext(first)) + "." + location.CleanedFile
	}
	// The cleaned file goes in the working folder, or above it if the source would take it in.
	if fileset.Covers(source, location.CleanedFile) {
		location.CleanedFile = filepath.Join("..", location.CleanedFile)
	}
	return location, nil
}

// Tables implements engine.Driver.
func (d Files) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	if err := checkPath(origin.Source); err != nil && !d.isStored(origin.Source) {
		return nil, err
	}
	paths, err := d.placeOf(ctx, origin.Source).Tables(origin.Source)
	tables := make([]engine.Listed, len(paths))
	for i, path := range paths {
		origin.Source = path
		tables[i] = engine.Listed{Name: sqlgen.Name{Table: filepath.Base(absolute(path))}, Origin: origin}
	}
	return tables, err
}
