package textfile

import "context"

// EachRow is Scan as one reader does it, with no blocks and no guesses.
func (t *Table) EachRow(ctx context.Context, visit func(*Row)) error {
	var offset int64
	for _, file := range t.files {
		err := t.read(ctx, file, func(r *Reader) error {
			file.start = offset
			for rows := t.newRowMaker(file); rows.next(r); {
				visit(&rows.row)
			}
			offset, file.assumptions = offset+r.offset, r.assumptions()
			return r.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) SetBlockSize(size int) { t.blockSize = size }
