package textfile

import (
	"cmp"
	"context"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Revisit gives each of the rows that Scan found at some offsets, which must be in order, to one of the visitors.
// Each of those has a goroutine of its own. No other record is split.
func (t *Table) Revisit(ctx context.Context, offsets []int64, visitors ...func(*Row) error) error {
	for i, file := range t.files {
		within := len(offsets)
		if i+1 < len(t.files) {
			within, _ = slices.BinarySearch(offsets, t.files[i+1].start)
		}
		if within == 0 {
			continue
		}
		err := t.revisitShared(ctx, file, offsets[:within], visitors)
		// A change is the better explanation of any error.
		if err := cmp.Or(file.checkUnchanged(), err); err != nil {
			return err
		}
		offsets = offsets[within:]
	}
	return nil
}

// revisitShared leaves the later rows to the other visitors, if they can skip to them without reading.
func (t *Table) revisitShared(ctx context.Context, file *tableFile, offsets []int64, visitors []func(*Row) error) error {
	return t.read(ctx, file, func(r *Reader) error {
		share := len(offsets) / len(visitors)
		if r.skip == nil || share == 0 || len(visitors) == 1 {
			return t.revisitFile(file, r, offsets, visitors[0])
		}
		var both errgroup.Group
		both.Go(func() error { return t.revisitFile(file, r, offsets[:share], visitors[0]) })
		both.Go(func() error { return t.revisitShared(ctx, file, offsets[share:], visitors[1:]) })
		return both.Wait()
	})
}

func (t *Table) revisitFile(file *tableFile, r *Reader, offsets []int64, visit func(*Row) error) error {
	if err := file.passHeader(r); err != nil {
		return err
	}
	// A record of an array reads the same by itself.
	r.leading = nil
	if r.isJSON {
		r.json.state = inLines
	}
	rows := t.newRowMaker(file)
	rows.addsNoColumns = true // Scan has met them all, unless the file has changed.
	for _, offset := range offsets {
		r.skipTo(offset - file.start)
		if !rows.next(r) || rows.row.Offset != offset {
			return cmp.Or(r.err, file.changed())
		}
		if err := visit(&rows.row); err != nil {
			return err
		}
	}
	return nil
}

// skipTo passes over the text before an offset, without counting its lines.
func (r *Reader) skipTo(offset int64) {
	if beyond := offset - r.offset - int64(len(r.data)); beyond > 0 && r.skip != nil {
		r.data, r.offset, r.err = nil, offset, r.skip(beyond)
	}
	for r.offset < offset && (len(r.data) > 0 || r.end == nil) {
		if len(r.data) == 0 {
			r.refill()
		}
		n := min(offset-r.offset, int64(len(r.data)))
		r.data, r.offset = r.data[n:], r.offset+n
	}
}

// CheckUnchanged fails if a file has been replaced or written to since the table was made.
func (t *Table) CheckUnchanged() error {
	for _, file := range t.files {
		if err := file.checkUnchanged(); err != nil {
			return err
		}
	}
	return nil
}

// HasGrown reports whether some files are longer than when the table was made, and the others unchanged.
func (t *Table) HasGrown() bool {
	grown := false
	for _, file := range t.files {
		if now, err := os.Stat(file.Path); err == nil && os.SameFile(file.found, now) && now.Size() > file.found.Size() {
			grown = true
		} else if file.checkUnchanged() != nil {
			return false
		}
	}
	return grown
}

func (f *tableFile) checkUnchanged() error {
	now, err := os.Stat(f.Path)
	if err != nil || !os.SameFile(f.found, now) || now.Size() != f.found.Size() || !now.ModTime().Equal(f.found.ModTime()) {
		return f.changed()
	}
	return nil
}
