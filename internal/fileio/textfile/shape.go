package textfile

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/internal/fault"
)

// shape is what two files must share for their records to stand in one file unchanged.
type shape struct {
	places   []int
	dialect  dialect
	bareCR   bool
	encoding textEncoding
	isArray  bool
	// plain is set if the file is not compressed, and starts with its header.
	plain        bool
	rowLikeTitle bool
	// wrapper is the object around the records, where there are several files.
	wrapper string
}

// shapeOf returns nil for a file with no content.
func (t *Table) shapeOf(ctx context.Context, file *tableFile) (s *shape, err error) {
	err = t.read(ctx, file, func(r *Reader) error {
		r.Next()
		if r.Header != nil || r.json.state != atStart {
			s = &shape{
				places: file.places, dialect: r.csv.dialect, bareCR: r.csv.bareCR, encoding: r.encoding,
				isArray: r.json.state >= insideArray, plain: !r.compressed && r.head.size == 0, rowLikeTitle: r.head.rowLike,
			}
		}
		return r.Err()
	})
	if err == nil && s != nil && t.IsJSON() && t.options.Records != "" && len(t.files) > 1 {
		s.wrapper, err = t.wrapperOf(ctx, file)
	}
	return s, err
}

// differs names what keeps the records of another shape from following those of this one, or returns "".
func (s *shape) differs(other *shape) string {
	// ASCII is also Windows-1252, so a day's export with no accent in it is no odd one out.
	fits := func(a, b textEncoding) bool { return a.ascii && b.assumed }
	switch {
	case !slices.Equal(s.places, other.places):
		return "header"
	case s.dialect != other.dialect:
		return "delimiter"
	case s.bareCR != other.bareCR:
		return "line ends"
	case s.isArray != other.isArray:
		return "layout"
	case s.wrapper != other.wrapper:
		return "the members beside the records"
	case s.encoding.name != other.encoding.name && !fits(s.encoding, other.encoding) && !fits(other.encoding, s.encoding):
		return "encoding"
	}
	return ""
}

// copyable returns the files that have content and the shape that they share, or refuses.
func (t *Table) copyable(ctx context.Context) (files []*tableFile, shared *shape, err error) {
	var model *tableFile
	for _, file := range t.files {
		if len(file.Folders) > 0 {
			return nil, nil, fault.Refusedf("the rows of %s take %q from their folder's name, which one cleaned file would lose; "+
				"repair them with --in-place, or clean each folder on its own", file.Name(), file.Folders[0].Name)
		}
		s, err := t.shapeOf(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		if s == nil {
			continue
		}
		files = append(files, file)
		if shared == nil {
			shared, model = s, file
		}
		if s.rowLikeTitle && len(files) > 1 {
			return nil, nil, fault.Refusedf("the lines above the header of %s could be rows, and one cleaned file would drop them; "+
				"clean that file on its own", file.Name())
		}
		if what := shared.differs(s); what != "" {
			return nil, nil, fault.Refusedf("%s and %s differ in %s, so their records cannot share one cleaned file; "+
				"repair them with --in-place, or clean each shape on its own", model.Name(), file.Name(), what)
		}
		shared.plain = shared.plain && s.plain && len(file.assumptions) == 0
		if shared.encoding.ascii && !s.encoding.ascii {
			shared.encoding, model = s.encoding, file
		}
	}
	return files, shared, nil
}

// CheckCopy refuses files whose records would mean something else if they stood in one file.
func (t *Table) CheckCopy(ctx context.Context) error {
	_, _, err := t.copyable(ctx)
	return err
}

// PlainDelimiter returns the delimiter of files that have been scanned, if all are UTF-8 CSV of one shape that needed no guess,
// with a header, the usual quotes and no path into a cell.
func (t *Table) PlainDelimiter(ctx context.Context) (string, bool) {
	_, s, err := t.copyable(ctx)
	if err != nil || t.IsJSON() || !s.plain || s.encoding.codec != nil {
		return "", false
	}
	if s.dialect.quote != standardQuote || s.dialect.escape != 0 || t.options.NoHeader || len(t.paths.holders) > 0 {
		return "", false
	}
	return string(s.dialect.delimiter), true
}

// Delimiter returns what stands between the cells of the first file, or 0 for JSON.
func (t *Table) Delimiter() byte { return t.files[0].delimiter }
