package textfile

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// blockSize keeps a block in the processor's cache from being read until it is split.
const blockSize = 512 << 10

// Batch gathers a run of rows. Several are filled at once, but one is committed at a time, in the order of the rows.
type Batch interface {
	// Add takes what it needs of a row, which is valid only during the call. It may look up the table's
	// columns. It returns false if the batch should be given no more.
	Add(row *Row) (hasRoom bool)
	// Commit accepts the rows that were added, of which the first has that position. The records of all the files count from 1.
	Commit(first int64) error
	// Reset forgets the rows, whether or not they were committed.
	Reset()
}

// Scan gives every row to one of the batches, each of which has a goroutine of its own.
//
// Each goroutine takes a block of text and splits it on the guess that it starts with a record. When its turn comes,
// it knows. If the guess was wrong, or anything else went amiss, it splits the block again from where the last one
// really ended. So the rows, the columns and any error are those that one reader would have found.
func (t *Table) Scan(ctx context.Context, batches ...Batch) error {
	workers := make([]worker, len(batches))
	for i, batch := range batches {
		workers[i].batch = batch
	}
	position, offset := int64(1), int64(0)
	for _, file := range t.files {
		file.start = offset
		err := t.read(ctx, file, func(r *Reader) error {
			if err := file.passHeader(r); err != nil {
				return err
			}
			blocks := r.detach(cmp.Or(t.blockSize, blockSize))
			s := &scan{table: t, cutter: blocks, afterHeader: *r, reader: r, position: position, turn: make(chan error, 1)}
			s.turn <- nil
			var running sync.WaitGroup
			for i := range workers {
				workers[i].rows = t.newRowMaker(file)
				running.Go(func() { s.work(&workers[i]) })
			}
			running.Wait()
			file.records = s.position - position
			position = s.position
			offset += r.offset
			file.assumptions = r.assumptions()
			return <-s.turn
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// FindColumns completes Columns, with so many goroutines.
func (t *Table) FindColumns(ctx context.Context, workers int) error {
	if !t.IsJSON() && len(t.paths.holders) == 0 {
		return nil
	}
	return t.Scan(ctx, slices.Repeat([]Batch{noBatch{}}, workers)...)
}

type noBatch struct{}

func (noBatch) Add(*Row) bool      { return true }
func (noBatch) Commit(int64) error { return nil }
func (noBatch) Reset()             {}

// scan is the reading of one file.
type scan struct {
	table       *Table
	afterHeader Reader

	// cutting guards the next three. The outcome of the latest block to be cut will come on turn.
	cutting sync.Mutex
	cutter  *cutter
	turn    chan error
	over    bool

	// These belong to the worker whose turn it is.
	reader   *Reader
	position int64
}

type worker struct {
	batch  Batch
	rows   *rowMaker
	buffer []byte
	// added counts the rows in the batch.
	added int64
}

func (s *scan) work(w *worker) {
	for {
		s.cutting.Lock()
		if s.over {
			s.cutting.Unlock()
			return
		}
		b := s.cutter.read(w.buffer)
		w.buffer = b.text
		before, after := s.turn, make(chan error, 1)
		s.turn = after
		s.over = b.end != nil
		s.cutting.Unlock()

		guess, full := s.guess(w, b)
		err := <-before
		switch {
		case err != nil:
		case guess != nil && s.reader.reaches(b):
			s.reader.pass(b, guess)
			err = s.commit(w)
			if err == nil && full {
				err = s.splitInTurn(w)
			}
		case s.reader.feed(b):
			err = s.splitInTurn(w)
		}
		after <- err
		if err != nil {
			s.cutting.Lock()
			s.over = true
			s.cutting.Unlock()
		}
	}
}

// guess fills the batch from a block. It returns no reader if that met an error or a new column.
func (s *scan) guess(w *worker, b block) (r *Reader, full bool) {
	if !b.likely || b.end != nil {
		return nil, false
	}
	s.table.growing.RLock()
	defer s.table.growing.RUnlock()
	w.rows.addsNoColumns = true
	r = s.afterHeader.at(b)
	if r == nil {
		return nil, false
	}
	full = w.fill(r)
	if w.rows.metNewColumn || r.err != nil {
		return nil, false
	}
	return r, full
}

// splitInTurn commits all that the file's own reader can split.
func (s *scan) splitInTurn(w *worker) error {
	w.rows.addsNoColumns = false
	for full := true; full; {
		s.table.growing.Lock()
		full = w.fill(s.reader)
		s.table.growing.Unlock()
		if s.reader.err != nil {
			return s.reader.err
		}
		if err := s.commit(w); err != nil {
			return err
		}
	}
	return nil
}

// fill starts a batch and adds the reader's rows. It returns true if it stopped for want of room.
func (w *worker) fill(r *Reader) (full bool) {
	w.batch.Reset()
	var added int64
	for w.rows.metNewColumn = false; !full && w.rows.next(r); added++ {
		full = !w.batch.Add(&w.rows.row)
	}
	w.added = added
	return full
}

func (s *scan) commit(w *worker) error {
	s.position += w.added
	return w.batch.Commit(s.position - w.added)
}
