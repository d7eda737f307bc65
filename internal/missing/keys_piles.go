package missing

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/unreplay/unreplay/audit"
)

const (
	// pileCount makes a pile of a hundred million keys one of a hundred thousand.
	pileCount = 1024
	// blockSize is how many bytes of a pile wait in memory.
	blockSize = 8 << 10
)

// piles holds any number of keys, in a temporary file once they are many, so that they can be read a small pile at a time.
// Its zero value is empty.
type piles struct {
	waiting [pileCount][]byte
	written [pileCount][]block
	file    *os.File
	size    int64
}

// block is some whole records in the file.
type block struct {
	offset int64
	size   int
}

// add puts a key on the pile of all that have its group.
func (p *piles) add(group string, key listedKey) error {
	pile := crc32.ChecksumIEEE([]byte(group)) % pileCount
	p.waiting[pile] = appendKey(p.waiting[pile], key)
	records := p.waiting[pile]
	if len(records) < blockSize {
		return nil
	}
	if err := p.write(records); err != nil {
		return fmt.Errorf("they do not fit in a temporary file; point TMPDIR at a folder with more room (%w)", err)
	}
	p.written[pile] = append(p.written[pile], block{p.size, len(records)})
	p.size += int64(len(records))
	p.waiting[pile] = records[:0]
	return nil
}

func (p *piles) write(records []byte) (err error) {
	if p.file == nil {
		p.file, err = os.CreateTemp("", "unreplay-keys-")
		if err != nil {
			return err
		}
		_ = os.Remove(p.file.Name()) // Where an open file can lose its name, not even a kill leaves the keys behind.
	}
	_, err = p.file.Write(records)
	return err
}

// each hands over a pile's keys in the order in which they were added.
func (p *piles) each(pile int, visit func(listedKey)) error {
	for _, block := range p.written[pile] {
		records := make([]byte, block.size)
		if _, err := p.file.ReadAt(records, block.offset); err != nil {
			return fmt.Errorf("cannot read a temporary file again: %w", err)
		}
		eachKey(records, visit)
	}
	eachKey(p.waiting[pile], visit)
	return nil
}

func (p *piles) close() {
	if p.file != nil {
		p.file.Close()
		_ = os.Remove(p.file.Name()) // On most systems it is gone already.
	}
}

func appendKey(records []byte, key listedKey) []byte {
	var isDue int64
	if key.isDue {
		isDue = 1
	}
	for _, number := range [...]int64{isDue, int64(key.day), key.micros, int64(len(key.id)), int64(len(key.stored))} {
		records = binary.AppendVarint(records, number)
	}
	return append(append(records, key.id...), key.stored...)
}

func eachKey(records []byte, visit func(listedKey)) {
	number := func() int64 {
		value, size := binary.Varint(records)
		records = records[size:]
		return value
	}
	text := func(size int64) string {
		value := string(records[:size])
		records = records[size:]
		return value
	}
	for len(records) > 0 {
		key := listedKey{isDue: number() == 1, day: audit.Date(number()), micros: number()}
		idSize, storedSize := number(), number()
		key.id, key.stored = text(idSize), text(storedSize)
		visit(key)
	}
}
