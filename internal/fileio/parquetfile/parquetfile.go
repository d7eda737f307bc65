// Package parquetfile writes a Parquet file again without some of its rows.
//
// It copies stored values and their levels, and never turns them into another type. DuckDB's writer would
// lose the metadata, the field ids, nullability and the units of times.
package parquetfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/unreplay/unreplay/internal/fault"
)

// Check refuses a file whose footer shows that Copy could not write it again.
func Check(path string) error {
	return read(path, func(source *file.Reader) error {
		if _, err := propertiesOf(source.MetaData()); err != nil {
			return err
		}
		_, err := source.MetaData().WriteTo(io.Discard, nil) // A type that the library does not know fails here.
		return err
	})
}

// Copy writes the file at path to out, which must be empty, less the dropped rows. Those are in order, and count from 0.
func Copy(ctx context.Context, path string, out *os.File, dropped []int64) error {
	return read(path, func(source *file.Reader) error {
		properties, err := propertiesOf(source.MetaData())
		if err != nil {
			return err
		}
		buffered := bufio.NewWriterSize(out, 1<<20)
		writer, err := file.NewParquetWriterWithError(buffered, source.MetaData().Schema.Root(), file.WithWriterProps(properties))
		if err != nil {
			return err
		}
		groups, err := copyGroups(ctx, source, writer, dropped)
		if err == nil {
			err = writer.Close()
		}
		// The buffer keeps a failed write's own error, which the library may have reworded.
		if err := cmp.Or(buffered.Flush(), err); err != nil {
			return err
		}
		footer, err := writer.FileMetadata()
		if err != nil {
			return err
		}
		carryOver(source.MetaData(), footer, groups)
		return replaceFooter(out, footer)
	})
}

// read opens a file for use. What the library cannot do, it may report by a panic; either way that is a refusal.
func read(path string, use func(*file.Reader) error) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
		_, ofDisk := errors.AsType[*fs.PathError](err)
		if err != nil && !ofDisk && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			err = fault.Refusedf("%s cannot be written again as it is (%w); use --cleaned-file in place of --in-place", path, err)
		}
	}()
	input, err := os.Open(path)
	if err != nil {
		return err
	}
	defer input.Close()
	source, err := file.NewParquetReader(input)
	if err != nil {
		return err
	}
	return use(source)
}

// propertiesOf has each column written as it is in the first row group.
func propertiesOf(footer *metadata.FileMetaData) (*parquet.WriterProperties, error) {
	if footer.IsSetEncryptionAlgorithm() {
		return nil, errors.New("it is encrypted")
	}
	properties := []parquet.WriterProperty{parquet.WithVersion(parquet.V2_LATEST)}
	if footer.GetVersion() == 1 {
		properties[0] = parquet.WithVersion(parquet.V1_0)
	}
	for i := range footer.Schema.NumColumns() * min(1, footer.NumRowGroups()) {
		chunk, err := footer.RowGroup(0).ColumnChunk(i)
		if err != nil {
			return nil, err
		}
		if _, err := compress.GetCodec(chunk.Compression()); err != nil {
			return nil, fmt.Errorf("it is compressed with %s", chunk.Compression())
		}
		if chunk.Type() == parquet.Types.FixedLenByteArray && slices.Contains(chunk.Encodings(), parquet.Encodings.DeltaByteArray) {
			return nil, fmt.Errorf("%s has values of a fixed length in the encoding DELTA_BYTE_ARRAY", chunk.PathInSchema())
		}
		properties = append(properties, columnProperties(footer.Schema.Column(i).Path(), chunk)...)
	}
	return parquet.NewWriterProperties(properties...), nil
}

func columnProperties(path string, chunk *metadata.ColumnChunkMetaData) []parquet.WriterProperty {
	uses := func(encoding parquet.Encoding) bool { return slices.Contains(chunk.Encodings(), encoding) }
	known := parquet.Encodings
	properties := []parquet.WriterProperty{
		parquet.WithCompressionFor(path, chunk.Compression()),
		parquet.WithDictionaryFor(path, uses(known.PlainDict) || uses(known.RLEDict)),
		parquet.WithPageIndexEnabledFor(path, chunk.GetOffsetIndexLocation() != nil),
	}
	for _, encoding := range []parquet.Encoding{
		known.DeltaBinaryPacked, known.DeltaLengthByteArray, known.DeltaByteArray, known.ByteStreamSplit,
	} {
		if uses(encoding) {
			properties = append(properties, parquet.WithEncodingFor(path, encoding))
		}
	}
	if chunk.GetOffsetIndexLocation() != nil {
		properties = append(properties, parquet.WithPageIndexEnabled(true)) // Without the default, no column gets one.
	}
	if chunk.BloomFilterOffset() > 0 {
		properties = append(properties, parquet.WithBloomFilterEnabledFor(path, true), parquet.WithBloomFilterNDVFor(path, chunk.NumValues()))
	}
	return properties
}

// carryOver gives a new footer the source's own declarations, which the library would spell in its own way.
// groups has the number in the source of each new row group.
func carryOver(source, footer *metadata.FileMetaData, groups []int) {
	footer.FileMetaData.Schema = source.FileMetaData.Schema
	footer.FileMetaData.KeyValueMetadata = source.FileMetaData.KeyValueMetadata
	for i, group := range footer.RowGroups {
		original := source.RowGroups[groups[i]]
		group.SortingColumns = original.SortingColumns
		for j, column := range group.Columns {
			column.MetaData.KeyValueMetadata = original.Columns[j].MetaData.KeyValueMetadata
		}
	}
}

// replaceFooter relies on a file's ending: the footer, its length in four bytes, and the magic number.
func replaceFooter(out *os.File, footer *metadata.FileMetaData) error {
	ending := make([]byte, 8)
	end, err := out.Seek(-int64(len(ending)), io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(out, ending); err != nil {
		return err
	}
	start, err := out.Seek(end-int64(binary.LittleEndian.Uint32(ending)), io.SeekStart)
	if err != nil {
		return err
	}
	if err := out.Truncate(start); err != nil {
		return err
	}
	length, err := footer.WriteTo(out, nil)
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(ending, uint32(length))
	_, err = out.Write(ending)
	return err
}
