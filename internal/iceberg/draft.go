package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	format "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/parquetfile"
	"github.com/unreplay/unreplay/internal/objects"
)

// Draft is a change to a table. No reader sees any of its files until it is committed.
type Draft struct {
	base *Contents
	// id is in the names of its files, and tells its commit from any other.
	id string
	// main is the table's next snapshot, and quarantine one that holds only the removed rows. Either may be nil.
	main, quarantine *Snapshot
	// gone and added are what main changes, and setAside is the files of quarantine.
	gone            []*File
	added, setAside []format.DataFile

	mutex   sync.Mutex
	written []string
}

// ownPrefix starts the name of every data file that we write.
const ownPrefix = "unreplay-"

// These spell a file's name from its draft's id and its number. Some stores take metadata only under the names that other writers use.
const dataName, manifestName, listName = ownPrefix + "%s-%05d.parquet", "%s-m%d.avro", "snap-%d-%%[2]d-%%[1]s.avro"

// Draft begins a change, which holds only while the table has these contents, and any that are appended to them.
func (c *Contents) Draft() *Draft { return &Draft{base: c, id: uuid.NewString()} }

// write stores a new file in the table's folder for data or metadata, no more readable than like.
func (d *Draft) write(ctx context.Context, folder, name string, content objects.Content, like string) (location string, err error) {
	properties := d.base.Properties
	root := cmp.Or(properties["write."+folder+".path"], strings.TrimSuffix(d.base.Location, "/")+"/"+folder)
	d.mutex.Lock()
	location = strings.TrimSuffix(root, "/") + "/" + fmt.Sprintf(name, d.id, len(d.written))
	d.written = append(d.written, location)
	d.mutex.Unlock()
	return location, d.base.Storage.Write(ctx, location, content, like)
}

// Discard removes the files of a draft that can never be committed. What it cannot remove is an orphan, which harms no reader.
func (d *Draft) Discard(ctx context.Context) {
	d.base.Storage.removeAll(ctx, d.written)
	d.written = nil
}

// Piece is some of a data file's rows.
type Piece struct {
	From *File
	// Local is where the whole file can be read, and Kept lists in order the positions of the piece's rows.
	Local     string
	Kept      []int64
	Partition Partition
}

// OtherRows lists the positions in a file that a list, which is in order, lacks.
func OtherRows(file *File, listed []int64) []int64 {
	others := make([]int64, 0, file.Count()-int64(len(listed)))
	for position := range file.Count() {
		if len(listed) > 0 && listed[0] == position {
			listed = listed[1:]
		} else {
			others = append(others, position)
		}
	}
	return others
}

// ErrUnwritable marks a file or a manifest that cannot be written again exactly.
var ErrUnwritable = errors.New("cannot be written again exactly")

// CheckRewrite refuses a file whose footer, at a local path, shows that no piece of it could be written.
func CheckRewrite(file *File, local string) error { return unwritable(file, parquetfile.Check(local)) }

// unwritable drops the outer layers of a refusal, which advise on folders of plain files.
func unwritable(file *File, err error) error {
	if fault.KindOf(err) != fault.Refused {
		return err
	}
	return fmt.Errorf("%s %w (%w)", file.FilePath(), ErrUnwritable, errors.Unwrap(errors.Unwrap(err)))
}

// Write makes a piece a data file of its own, by way of a file in the scratch folder. It keeps the stored values and the field ids.
func (d *Draft) Write(ctx context.Context, piece Piece, scratch string) (format.DataFile, error) {
	out, err := os.CreateTemp(scratch, "piece-")
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = out.Close(), os.Remove(out.Name()) }() // It is only temporary.
	if err := parquetfile.Copy(ctx, piece.Local, out, OtherRows(piece.From, piece.Kept)); err != nil {
		return nil, unwritable(piece.From, err)
	}
	footer, err := readFooter(out.Name())
	if err != nil {
		return nil, err
	}
	size, err := out.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	location, err := d.write(ctx, "data", dataName, io.NewSectionReader(out, 0, size), piece.From.FilePath())
	if err != nil {
		return nil, err
	}
	builder, err := format.NewDataFileBuilder(piece.Partition.Spec, format.EntryContentData, location, format.ParquetFile,
		piece.Partition.Values, nil, nil, footer.NumRows, size)
	if err != nil {
		return nil, err
	}
	m := metricsOf(footer, piece.From, d.base.Schema())
	builder.ColumnSizes(m.sizes).ValueCounts(m.values).NullValueCounts(m.nulls).NaNValueCounts(m.nans)
	builder.LowerBoundValues(m.lower).UpperBoundValues(m.upper)
	if order := piece.From.SortOrderID(); order != nil {
		builder.SortOrderID(*order)
	}
	return builder.Build(), nil
}

// writeManifest writes one of a snapshot's manifests. fill gives it its entries, of which there must be some.
func (d *Draft) writeManifest(ctx context.Context, snapshot *Snapshot, specID int32, fill func(*format.ManifestWriter) error,
) (format.ManifestFile, error) {
	var content bytes.Buffer
	writer, err := d.base.manifestWriter(&content, specID, snapshot.ID)
	if err == nil {
		err = cmp.Or(fill(writer), writer.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("a manifest of partition spec %d %w (%w)", specID, ErrUnwritable, err)
	}
	length := int64(content.Len())
	location, err := d.write(ctx, "metadata", manifestName, bytes.NewReader(content.Bytes()), d.base.Snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	return writer.ToManifestFile(location, length)
}

func (c *Contents) manifestWriter(out io.Writer, specID int32, snapshotID int64) (*format.ManifestWriter, error) {
	spec, err := c.Spec(int(specID))
	if err != nil {
		return nil, err
	}
	var fields []format.PartitionField
	for _, field := range spec.Fields() {
		if _, found := c.Schema().FindFieldByID(field.SourceID()); !found {
			return nil, fmt.Errorf("the column behind the partition field %s has been dropped", field.Name)
		}
		// Readers go by a field's id, so its name can be one that Avro takes.
		field.Name = notInAvroNames.ReplaceAllStringFunc(field.Name, func(text string) string { return fmt.Sprintf("_x%X", text) })
		fields = append(fields, field)
	}
	return format.NewManifestWriter(c.FormatVersion, out, format.NewPartitionSpecID(spec.ID(), fields...), c.Schema(), snapshotID)
}

var notInAvroNames = regexp.MustCompile(`^\d|\W`)

// CheckWritable says why no draft of these contents could be committed, if that can be told beforehand.
func (c *Contents) CheckWritable() error {
	switch {
	case !c.HasCatalog():
		return errors.New("a metadata file takes no commit, and only a REST catalog does: " +
			"if the table has one, give iceberg+https://CATALOG --table NAMESPACE.TABLE")
	case c.FormatVersion > 2:
		return fmt.Errorf("it has format-version %d, and a rewritten file would not keep its rows' lineage", c.FormatVersion)
	case c.Properties[encryptionProperty] != "":
		return errors.New("it is encrypted")
	}
	specs := []int32{int32(c.SpecID)} // An undo writes under the current one, which no file need have yet.
	for _, file := range c.Data {
		specs = append(specs, file.SpecID())
	}
	slices.Sort(specs)
	for _, spec := range slices.Compact(specs) {
		if _, err := c.manifestWriter(io.Discard, spec, 0); err != nil {
			return fmt.Errorf("the manifests of partition spec %d %w (%w)", spec, ErrUnwritable, err)
		}
	}
	return c.CheckReadable()
}
