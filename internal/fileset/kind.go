package fileset

import (
	"bytes"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Kind is a family of file formats that can be read together.
type Kind string

// The kinds of data file.
const (
	Delimited Kind = "CSV"
	JSON      Kind = "JSON"
	Parquet   Kind = "Parquet"
)

// Ext returns a file's extension together with that of its compression, as in .csv.gz.
func Ext(path string) string { return filepath.Ext(unpackedName(path)) + packedExt(path) }

func packedExt(path string) string {
	if ext := filepath.Ext(path); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, strings.ToLower(ext)) {
		return ext
	}
	return ""
}

func unpackedName(path string) string { return strings.TrimSuffix(path, packedExt(path)) }

func innerExt(path string) string { return strings.ToLower(filepath.Ext(unpackedName(path))) }

// kindOf tells a file's kind from its extension. It returns "" for any other file.
func kindOf(path string) Kind {
	switch innerExt(path) {
	case ".csv", ".tsv", ".tab", ".psv":
		return Delimited
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".parquet", ".pq":
		return Parquet
	}
	return ""
}

// isVague reports a name that data of any kind may have, and so may a README.
func isVague(path string) bool {
	return slices.Contains([]string{"", ".txt", ".log", ".dat"}, innerExt(path))
}

// Suits reports whether a new file of this kind would be read as one under that name.
func (k Kind) Suits(path string) bool {
	if k == Parquet && IsPackedName(path) {
		return false
	}
	return kindOf(path) == k || isVague(path)
}

// jsonStart asks for more than a bracket, as a header may be [id],[name].
var jsonStart = regexp.MustCompile(`^\s*(null\s+)*(\{\s*["}]|\[\s*(null\s*,\s*)*[{\]])`)

// kind goes by the file's name or, if that says nothing, by how it starts. It is "" for a file of neither sort.
func (f File) kind() (Kind, error) {
	if !isVague(f.Path) {
		return kindOf(f.Path), nil
	}
	input, err := f.Open()
	if err != nil {
		return "", err
	}
	defer input.Close()
	start, err := io.ReadAll(io.LimitReader(input, 4096))
	// Dropping these makes the ASCII of UTF-16 plain, with or without a byte order mark.
	text := bytes.TrimLeft(bytes.ReplaceAll(start, []byte{0}, nil), "\xEF\xBB\xBF\xFF\xFE")
	switch {
	case bytes.HasPrefix(start, []byte("PAR1\x15")):
		return Parquet, err
	case jsonStart.Match(text):
		return JSON, err
	}
	return Delimited, err
}
