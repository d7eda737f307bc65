package textfile

import (
	"context"
	"io"
)

// Extent is where Scan found one file's records.
type Extent struct {
	// Offset is that of its first byte, and Position that of its first record.
	Offset, Position int64
	Records          int64
}

// Extents has an entry for each file, once they have been scanned.
func (t *Table) Extents() []Extent {
	extents := make([]Extent, len(t.files))
	position := int64(1)
	for i, file := range t.files {
		extents[i] = Extent{Offset: file.start, Position: position, Records: file.records}
		position += file.records
	}
	return extents
}

// CopyFile writes the file of that number to w byte for byte, less the dropped records. Those are in order, and count from 0.
func (t *Table) CopyFile(ctx context.Context, number int, w io.Writer, dropped []int64) error {
	c := newCopier(w, func(position int64) (bool, error) {
		drops := len(dropped) > 0 && dropped[0] == position-1
		if drops {
			dropped = dropped[1:]
		}
		return drops, nil
	})
	return t.read(ctx, t.files[number], func(r *Reader) error { return c.copyFile(r, true, true) })
}
