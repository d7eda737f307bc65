package duckdb

import (
	"context"
	sqldriver "database/sql/driver"
	"fmt"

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

func (b *columnBuffer) hasRoom() bool {
	return len(b.bytes)+b.rows()*(8*len(b.numbers)+16*len(b.texts)) < bufferBytes
}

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

type appendFunc func(*columnBuffer) error

// createTable makes or replaces a scratch table, and calls fill with a function that appends to it.
func (s *Session) createTable(ctx context.Context, table string, columns []sqlgen.Column, fill func(add appendFunc) error) error {
	definitions := sqlgen.SpellList(columns, func(column sqlgen.Column) string { return column.Name + " " + column.Type })
	if err := s.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", table, definitions)); err != nil {
		return err
	}
	return explain(ctx, s.conn.Raw(func(conn any) error { return appendTo(conn.(sqldriver.Conn), table, fill) }))
}
