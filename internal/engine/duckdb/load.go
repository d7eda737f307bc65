package duckdb

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"runtime"

	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

// mostBatches is enough to keep the one that commits busy.
const mostBatches = 8

// load stages every row in a new table. seen, if set, is given each batch as it is committed.
func (s *Session) load(ctx context.Context, table string, layout staging, seen func(*rowBatch)) error {
	return s.createTable(ctx, table, layout.columns(), func(add appendFunc) error {
		// There are more than there are cores, to work while others wait for their turn.
		batches := make([]textfile.Batch, min(runtime.GOMAXPROCS(0)+2, mostBatches))
		for i := range batches {
			batches[i] = newRowBatch(layout, add, seen)
		}
		return layout.text.Scan(ctx, batches...)
	})
}

// loadAt stages the rows at some offsets in a new table, in no order.
func (s *Session) loadAt(ctx context.Context, table string, layout staging, offsets []int64) error {
	return s.createTable(ctx, table, layout.columns(), func(add appendFunc) error {
		batches := make([]*rowBatch, min(runtime.GOMAXPROCS(0), mostBatches))
		visitors := make([]func(*textfile.Row) error, len(batches))
		for i := range batches {
			batches[i] = newRowBatch(layout, add, nil)
			visitors[i] = batches[i].addAndAppend
		}
		if err := layout.text.Revisit(ctx, offsets, visitors...); err != nil {
			return err
		}
		for _, b := range batches {
			if err := add(&b.buffer); err != nil {
				return err
			}
		}
		return nil
	})
}

// rowBatch turns rows into a columnBuffer with the columns of a staging.
type rowBatch struct {
	staging
	buffer columnBuffer
	add    appendFunc
	seen   func(*rowBatch)
	// droppedTimes counts those whose text was not staged, and keptTimes the others that are not empty.
	droppedTimes, keptTimes int64
	packed                  []byte
}

func newRowBatch(layout staging, add appendFunc, seen func(*rowBatch)) *rowBatch {
	// An empty payload is not NULL.
	return &rowBatch{staging: layout, buffer: newColumnBuffer(layout.columns()), add: add, seen: seen, packed: []byte{}}
}

func (b *rowBatch) Reset() {
	b.buffer.reset()
	b.droppedTimes, b.keptTimes = 0, 0
}

func (b *rowBatch) Add(row *textfile.Row) bool {
	b.locateColumns()
	if !b.hashesOnly || b.wholeRowKey {
		b.packed = row.Pack(b.packed[:0], b.deliveryAt)
	}
	b.buffer.addNumber(0, uint64(row.Offset))
	if b.forRepair {
		sum := sha256.Sum256(row.Body())
		b.buffer.addNumber(1, binary.BigEndian.Uint64(sum[:]))
	} else {
		b.buffer.addNumber(1, b.keyHash(row))
	}
	for i, column := range b.valuesAt {
		text := row.Value(column)
		if i < b.times {
			text = b.addTime(i, text)
		}
		b.buffer.addText(i, text)
	}
	if !b.hashesOnly {
		for i, column := range b.keysAt {
			b.buffer.addText(len(b.values)+i, row.Key(column))
		}
		for i, column := range b.tracesAt {
			b.buffer.addText(len(b.values)+len(b.keys)+i, row.Value(column))
		}
		b.buffer.addText(len(b.buffer.texts)-1, b.packed)
	}
	return b.buffer.hasRoom()
}

// addAndAppend is Add for rows that need no Commit. It appends them in small batches, so that the engine starts on them soon.
func (b *rowBatch) addAndAppend(row *textfile.Row) error {
	if b.Add(row) && b.buffer.size() < bufferBytes/8 {
		return nil
	}
	defer b.Reset()
	return b.add(&b.buffer)
}

// addTime adds a value as the zone reads it, or 0 to leave it to SQL. It returns what to stage of its text.
func (b *rowBatch) addTime(i int, text []byte) []byte {
	micros := b.zone.readISO(text)
	b.buffer.addNumber(2+i, uint64(micros))
	if i > 0 || !b.dropsTime || len(text) == 0 {
		return text
	}
	if micros == 0 {
		b.keptTimes++
		return text
	}
	b.droppedTimes++
	return nil
}

// keyless is the hash of a row whose key parts are all NULL or empty, and of no other.
const keyless = 0

func (b *rowBatch) keyHash(row *textfile.Row) uint64 {
	if b.wholeRowKey {
		if row.IsNull(b.deliveryAt) || len(b.packed) == 0 {
			return keyless
		}
		return max(maphash.Bytes(b.seed, b.packed), keyless+1)
	}
	var hash uint64
	var size int
	for _, column := range b.keysAt {
		const odd = 0x9E3779B97F4A7C15
		part := row.Key(column)
		hash = hash*odd + maphash.Bytes(b.seed, part)
		size += len(part)
	}
	if size == 0 {
		return keyless
	}
	return max(hash, keyless+1)
}

func (b *rowBatch) Commit(first int64) error {
	// An audit only orders rows by their positions. A repair also finds them by counting.
	if b.forRepair {
		for i := range b.buffer.numbers[0] {
			b.buffer.numbers[0][i] = uint64(first) + uint64(i)
		}
	}
	if b.seen != nil {
		b.seen(b)
	}
	return b.add(&b.buffer)
}

// hashes returns the key hashes of an audit's rows.
func (b *rowBatch) hashes() []uint64 { return b.buffer.numbers[1] }
