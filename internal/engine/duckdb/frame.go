package duckdb

import (
	"context"
	sqldriver "database/sql/driver"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// frameBytes bounds a frame, as a short record can pack to a long row.
const frameBytes = 4 << 20

// frame is rows to be appended, column by column. Its table has one or more columns of 64-bit integers, and then those of text.
type frame struct {
	numbers [][]uint64
	texts   [][]span
	bytes   []byte
}

// span is a text's place in the frame's bytes.
type span struct{ start, end int }

var null = span{-1, -1}

func newFrame(columns []sqlgen.Column) frame {
	var f frame
	for _, column := range columns {
		if column.Kind == sqlgen.KindText {
			f.texts = append(f.texts, nil)
		} else {
			f.numbers = append(f.numbers, nil)
		}
	}
	return f
}

func (f *frame) rows() int { return len(f.numbers[0]) }

func (f *frame) hasRoom() bool {
	return len(f.bytes)+f.rows()*(8*len(f.numbers)+16*len(f.texts)) < frameBytes
}

func (f *frame) reset() {
	for i := range f.numbers {
		f.numbers[i] = f.numbers[i][:0]
	}
	for i := range f.texts {
		f.texts[i] = f.texts[i][:0]
	}
	f.bytes = f.bytes[:0]
}

func (f *frame) addNumber(column int, number uint64) {
	f.numbers[column] = append(f.numbers[column], number)
}

// addText takes nil for NULL.
func (f *frame) addText(column int, text []byte) {
	at := null
	if text != nil {
		at, f.bytes = span{len(f.bytes), len(f.bytes) + len(text)}, append(f.bytes, text...)
	}
	f.texts[column] = append(f.texts[column], at)
}

// create makes or replaces a scratch table, and calls fill with a function that appends a frame to it.
func (s *Session) create(ctx context.Context, table string, columns []sqlgen.Column, fill func(add func(*frame) error) error) error {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		definitions[i] = column.Name + " " + column.Type
	}
	if err := s.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", table, strings.Join(definitions, ", "))); err != nil {
		return err
	}
	return explain(ctx, s.conn.Raw(func(conn any) error { return appendFrames(conn.(sqldriver.Conn), table, fill) }))
}
