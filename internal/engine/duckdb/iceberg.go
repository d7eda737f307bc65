package duckdb

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Iceberg is the driver for the tables of a REST catalog, and for a table's metadata file.
type Iceberg struct {
	Engine
	Access objects.Access
	// MostRows and MostFiles, unless 0, replace the size of the largest table that is repaired here.
	MostRows, MostFiles int64
}

// About implements engine.Driver.
func (Iceberg) About() engine.About {
	return engine.About{Name: "Iceberg", Form: "iceberg+https://CATALOG, or an Iceberg table's metadata file",
		PasswordAdvice: iceberg.LoginAdvice, HasOwnEngines: true, Unavailable: CheckLinked()}
}

func isCatalog(source string) bool {
	return strings.HasPrefix(source, convention.IcebergScheme) && fileset.IsURL(source)
}

// Recognizes implements engine.Driver.
func (Iceberg) Recognizes(source string) bool {
	switch {
	case isCatalog(source):
		return true
	case !convention.IsIcebergMetadata(source) || strings.ContainsAny(path.Base(source), "*?[{"):
		return false
	case fileset.IsURL(source):
		return objects.IsURL(source) || strings.HasPrefix(source, "s3a://") || strings.HasPrefix(source, "file://")
	}
	return fileset.IsIcebergMetadata(source)
}

// Takes implements engine.Driver.
func (Iceberg) Takes(source, setting string) bool { return setting == "table" && isCatalog(source) }

// Admit implements engine.SecretKeeper. It has none to keep, and turns away an address that holds one.
func (Iceberg) Admit(source string) (string, error) {
	if !isCatalog(source) {
		return source, nil
	}
	_, err := iceberg.ParseAddress(source)
	return source, err
}

// Locate implements engine.Driver.
func (Iceberg) Locate(origin audit.Origin) (engine.Location, error) {
	source := origin.Source
	if isCatalog(source) {
		if _, err := iceberg.ParseAddress(source); err != nil {
			return engine.Location{}, engine.ErrUnknownSource
		}
		return engine.Location{Name: origin.Table}, CheckLinked()
	}
	if bucket, _ := objects.Split(source); strings.Contains(bucket, "@") || (!fileset.IsURL(source) && !fileset.IsPath(source)) {
		return engine.Location{}, engine.ErrUnknownSource
	}
	return engine.Location{Name: folderOfTable(source)}, CheckLinked()
}

// folderOfTable names a table by its metadata file, which lies in TABLE/metadata.
func folderOfTable(source string) string {
	if !fileset.IsURL(source) {
		source = filepath.ToSlash(absolute(source))
	}
	if folder := path.Dir(source); path.Base(folder) == "metadata" {
		return path.Base(path.Dir(folder))
	}
	return path.Base(source)
}

func (d Iceberg) connect(ctx context.Context, source string) (*iceberg.Catalog, error) {
	address, err := iceberg.ParseAddress(source)
	if err != nil {
		return nil, err
	}
	return iceberg.Connect(ctx, address, d.Access)
}

func nameIn(name iceberg.Name) sqlgen.Name {
	return sqlgen.Name{Schema: iceberg.JoinName(name.Namespace...), Table: name.Table}
}

// Tables implements engine.Driver.
func (d Iceberg) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	location, err := d.Locate(origin)
	if err != nil || !isCatalog(origin.Source) {
		return []engine.Listed{{Name: sqlgen.Name{Table: location.Name}, Origin: origin}}, err
	}
	catalog, err := d.connect(ctx, origin.Source)
	if err != nil {
		return nil, err
	}
	return listIn(ctx, catalog, origin, func(iceberg.Name) (bool, error) { return true, nil })
}

// listIn lists the tables that are wanted, and those of which that cannot be told.
func listIn(ctx context.Context, catalog *iceberg.Catalog, origin audit.Origin, wanted func(iceberg.Name) (bool, error),
) (tables []engine.Listed, err error) {
	found, err := catalog.Tables(ctx)
	for _, table := range found {
		var isWanted bool
		if table.Failure == nil {
			isWanted, table.Failure = wanted(table.Name)
		}
		if isWanted || table.Failure != nil {
			origin.Table = table.String()
			tables = append(tables, engine.Listed{Name: nameIn(table.Name), Origin: origin, Failure: table.Failure})
		}
	}
	return tables, err
}

// Logs implements engine.DatabaseDriver. Each table keeps its own.
func (d Iceberg) Logs(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	catalog, err := d.connect(ctx, origin.Source)
	if err != nil {
		return nil, err
	}
	return listIn(ctx, catalog, origin, func(name iceberg.Name) (bool, error) {
		table, err := catalog.Load(ctx, name)
		if err != nil {
			return false, err
		}
		log, err := table.Log()
		return len(log) > 0, err
	})
}

// NamesTable implements engine.DatabaseDriver.
func (Iceberg) NamesTable(origin audit.Origin) bool {
	return origin.Table != "" || !isCatalog(origin.Source)
}

// OriginOf implements engine.DatabaseDriver.
func (Iceberg) OriginOf(other audit.Origin, table sqlgen.Name) audit.Origin {
	if !isCatalog(other.Source) {
		return other
	}
	return audit.Origin{Source: other.Source, Table: table.Schema + "." + iceberg.JoinName(table.Table)}
}

func (d Iceberg) load(ctx context.Context, origin audit.Origin) (*iceberg.Table, error) {
	if !isCatalog(origin.Source) {
		return iceberg.ReadTable(ctx, origin.Source, d.Access)
	}
	catalog, err := d.connect(ctx, origin.Source)
	if err != nil {
		return nil, err
	}
	name, err := catalog.Name(origin.Table)
	if err == nil {
		var table *iceberg.Table
		table, err = catalog.Load(ctx, name)
		if !iceberg.IsMissing(err) {
			return table, err
		}
		err = fault.Inputf("%s has no table %q", origin.Source, origin.Table)
	}
	if origin.Table == "" {
		err = fault.Inputf("%s is a catalog, so name a table with --table", origin.Source)
	}
	listed, listErr := catalog.Tables(ctx)
	if listErr != nil {
		return nil, fault.Inputf("%w, and its tables could not be listed: %w", err, listErr)
	}
	var names []string
	for _, table := range slices.DeleteFunc(listed, func(table iceberg.Listed) bool { return table.Failure != nil }) {
		names = append(names, table.String())
	}
	return nil, fault.Inputf("%w. %s", err, words.Suggest(origin.Table, names))
}

func (d Iceberg) open(ctx context.Context, origin audit.Origin) (*icebergTable, error) {
	progress.Step(ctx, "Read the table's metadata")
	loaded, err := d.load(ctx, origin)
	if err != nil {
		return nil, err
	}
	contents, err := loaded.Contents(ctx, loaded.Current())
	if err != nil {
		return nil, err
	}
	session, err := d.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t := &icebergTable{Session: session, driver: d, origin: origin, contents: contents, mirror: loaded.Storage.Mirror(session.scratch)}
	if err := t.describeTable(ctx); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Open implements engine.Driver.
func (d Iceberg) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	t, err := d.open(ctx, origin)
	if err != nil {
		return nil, err
	}
	if err := t.showRows(ctx); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// OpenTable implements engine.DatabaseDriver.
func (d Iceberg) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return d.OpenTableToWrite(ctx, origin)
}

// OpenTableToWrite implements engine.DatabaseDriver. It takes no lock, as a commit holds only if the table has not moved.
func (d Iceberg) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	t, err := d.open(ctx, origin)
	if err != nil {
		return nil, err
	}
	return t, nil
}
