//go:build unix && heavy

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// format reads and writes one kind of file.
type format struct {
	extension string
	save      func(t *testing.T, path string, rows []row) error
	load      func(t *testing.T, path string) ([]row, error)
}

// fileStore is a source file and its cleaned file.
type fileStore struct {
	format
	t             *testing.T
	path, cleaned string
	// original is how many rows the source had before any were appended.
	original int
}

func (f format) newStore(t *trial, rows []row) store {
	s := &fileStore{format: f, t: t.T, path: filepath.Join(t.folder, "events"+f.extension),
		cleaned: filepath.Join(t.folder, "cleaned"+f.extension)}
	s.replace(rows)
	return s
}

func (s *fileStore) source(string) []string { return []string{s.path, "--cleaned-file", s.cleaned} }

func (s *fileStore) replace(rows []row) {
	if err := s.save(s.t, s.path, rows); err != nil {
		s.t.Fatal(err)
	}
	s.original = len(rows)
}

// read takes the cleaned file for the table, with whatever was appended to the source after it was written.
// The quarantine is the rest of the source.
func (s *fileStore) read(string) (found contents) {
	source, err := s.load(s.t, s.path)
	if err != nil {
		s.t.Fatal(err)
	}
	if _, err := os.Stat(s.cleaned); errors.Is(err, fs.ErrNotExist) {
		return contents{table: source}
	}
	cleaned, err := s.load(s.t, s.cleaned)
	if err != nil {
		s.t.Fatal(err)
	}
	found.table = cleaned
	if read := max(s.original, len(cleaned)+len(copiesIn(source))); read < len(source) {
		found.table = append(found.table, source[read:]...)
	}
	found.quarantine = without(source, found.table)
	return found
}

// write appends a line in one call, as a logger does.
func (s *fileStore) write(w write) ([]row, error) {
	if w.verb != insert || s.extension != csvFormat.extension {
		return nil, fmt.Errorf("cannot %s in a %s file", w.verb, s.extension)
	}
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(csvLine(w.target))
	return []row{w.target}, errors.Join(err, file.Close())
}

const csvHeader = "event_id,event_timestamp,page,loaded_at\n"

func csvLine(r row) string { return strings.Join([]string{r.key, r.at, r.page, r.loaded}, ",") + "\n" }

var csvFormat = format{
	extension: ".csv",
	save: func(_ *testing.T, path string, rows []row) error {
		text := []byte(csvHeader)
		for _, r := range rows {
			text = append(text, csvLine(r)...)
		}
		return os.WriteFile(path, text, 0o644)
	},
	load: func(_ *testing.T, path string) (rows []row, err error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		body, headed := strings.CutPrefix(string(text), csvHeader)
		if !headed {
			return nil, fmt.Errorf("%s has no header", path)
		}
		for line := range strings.Lines(body) {
			record, ended := strings.CutSuffix(line, "\n")
			cells := strings.Split(record, ",")
			if !ended || len(cells) != 4 {
				return nil, fmt.Errorf("%s has the broken line %q", path, line)
			}
			rows = append(rows, row{cells[0], cells[1], cells[2], cells[3]})
		}
		return rows, nil
	},
}

var parquetFormat = format{
	extension: ".parquet",
	save: func(t *testing.T, path string, rows []row) error {
		return saveParquet(t.Context(), path, "FORMAT parquet", rows)
	},
	load: func(t *testing.T, path string) ([]row, error) {
		return queryInMemory(t.Context(), "SELECT "+asText+" FROM read_parquet('"+path+"')")
	},
}
