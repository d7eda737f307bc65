package duckdb

import (
	"cmp"
	"context"
	sqldriver "database/sql/driver"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// bufferBytes bounds a columnBuffer, as a short record can pack to a long row.
const bufferBytes = 4 << 20

// columnBuffer holds rows to be appended. Its table has one or more columns of 64-bit integers, and then those of text.
type columnBuffer struct {
	columns []sqlgen.Column
	numbers [][]uint64
	texts   [][]span
	bytes   []byte
}

// span is a text's place in the buffer's bytes.
type span struct{ start, end int }

var null = span{-1, -1}

func newColumnBuffer(columns []sqlgen.Column) columnBuffer {
	b := columnBuffer{columns: columns}
	for _, column := range columns {
		if column.Kind == sqlgen.KindText {
			b.texts = append(b.texts, nil)
		} else {
			b.numbers = append(b.numbers, nil)
		}
	}
	return b
}

func (b *columnBuffer) rows() int { return len(b.numbers[0]) }

func (b *columnBuffer) size() int { return len(b.bytes) + b.rows()*(8*len(b.numbers)+16*len(b.texts)) }

func (b *columnBuffer) hasRoom() bool { return b.size() < bufferBytes }

func (b *columnBuffer) reset() {
	for i := range b.numbers {
		b.numbers[i] = b.numbers[i][:0]
	}
	for i := range b.texts {
		b.texts[i] = b.texts[i][:0]
	}
	b.bytes = b.bytes[:0]
}

func (b *columnBuffer) addNumber(column int, number uint64) {
	b.numbers[column] = append(b.numbers[column], number)
}

// addText takes nil for NULL.
func (b *columnBuffer) addText(column int, text []byte) {
	at := null
	if text != nil {
		at = span{len(b.bytes), len(b.bytes) + len(text)}
		b.bytes = append(b.bytes, text...)
	}
	b.texts[column] = append(b.texts[column], at)
}

// appendFunc may leave the buffer empty.
type appendFunc func(*columnBuffer) error

// createTable makes or replaces a scratch table, and calls fill with a function that appends to it.
func (s *Session) createTable(ctx context.Context, table string, columns []sqlgen.Column, fill func(add appendFunc) error) error {
	definitions := sqlgen.SpellList(columns, func(column sqlgen.Column) string { return column.Name + " " + column.Type })
	// The engine's other threads would only spin beside the one that appends, on cores that fill needs.
	if err := s.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", table, definitions), setThreads(1)); err != nil {
		return err
	}
	err := s.conn.Raw(func(conn any) error {
		return appendTo(conn.(sqldriver.Conn), table, func(add appendFunc) error { return fillAhead(ctx, columns, add, fill) })
	})
	return cmp.Or(explain(ctx, err), s.Exec(context.WithoutCancel(ctx), setThreads(s.threads())))
}

// fillAhead lets fill go on while add works, as the engine stops now and then to store what it has been given.
func fillAhead(ctx context.Context, columns []sqlgen.Column, add appendFunc, fill func(add appendFunc) error) error {
	const mostBuffers, mostBytes = 64, 2 * bufferBytes
	waiting, room := make(chan *columnBuffer, mostBuffers), semaphore.NewWeighted(mostBytes)
	weight := func(buffer *columnBuffer) int64 { return int64(min(buffer.size(), mostBytes)) }
	spares := sync.Pool{New: func() any { return new(newColumnBuffer(columns)) }}
	adding, ctx := errgroup.WithContext(ctx)
	adding.Go(func() error {
		for full := range waiting {
			if err := add(full); err != nil {
				return err
			}
			room.Release(weight(full))
			full.reset()
			spares.Put(full)
		}
		return nil
	})
	err := fill(func(buffer *columnBuffer) error {
		if err := room.Acquire(ctx, weight(buffer)); err != nil {
			return err
		}
		full := spares.Get().(*columnBuffer)
		*full, *buffer = *buffer, *full
		select {
		case waiting <- full:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	close(waiting)
	return cmp.Or(adding.Wait(), err)
}
