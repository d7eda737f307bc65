package fileset

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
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
func Ext(path string) string { return plainExt(path) + compressionExt(path) }

// firehoseTime ends the names that Firehose gives. A dot before it is part of the stream's name.
var firehoseTime = regexp.MustCompile(`-\d{4}(-\d\d){5}`)

func plainExt(path string) string {
	ext := filepath.Ext(unpackedName(path))
	if firehoseTime.MatchString(ext) {
		return ""
	}
	return ext
}

func compressionExt(path string) string {
	if ext := filepath.Ext(path); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, strings.ToLower(ext)) {
		return ext
	}
	return ""
}

func unpackedName(path string) string { return strings.TrimSuffix(path, compressionExt(path)) }

func innerExt(path string) string { return strings.ToLower(plainExt(path)) }

var kindsByExt = map[string]Kind{
	".csv": Delimited, ".tsv": Delimited, ".tab": Delimited, ".psv": Delimited,
	".json": JSON, ".jsonl": JSON, ".ndjson": JSON,
	".parquet": Parquet, ".pq": Parquet,
}

// KindOf tells a file's kind from its extension. It returns "" for any other file.
func KindOf(path string) Kind { return kindsByExt[innerExt(path)] }

// hasGenericExt reports a name that data of any kind may have, and so may a README.
func hasGenericExt(path string) bool {
	return slices.Contains([]string{"", ".txt", ".log", ".dat"}, innerExt(path))
}

// Suits reports whether a new file of this kind would be read as one under that name.
func (k Kind) Suits(path string) bool {
	if k == Parquet && IsCompressedName(path) {
		return false
	}
	return KindOf(path) == k || hasGenericExt(path)
}

// jsonStart asks for more than a bracket, as a header may be [id],[name].
var jsonStart = regexp.MustCompile(`^\s*(null\s+)*(\{\s*["}]|\[\s*(null\s*,\s*)*[{\]])`)

// kind is that of a file that was asked for alone. It goes by the name or, if that says nothing, by the content.
// It is "" for an extension that is not known.
func (f File) kind() (Kind, error) {
	if err := f.refuseAvroAndORC(); err != nil {
		return "", err
	}
	if !hasGenericExt(f.Path) {
		return KindOf(f.Path), nil
	}
	start, err := f.start()
	return cmp.Or(kindByContent(start), Delimited), err
}

// start returns enough of a file, unpacked, to tell what it is.
func (f File) start() ([]byte, error) {
	input, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	return io.ReadAll(io.LimitReader(input, 4096))
}

// kindByContent is "" for what is neither Parquet nor text.
func kindByContent(start []byte) Kind {
	switch {
	case bytes.HasPrefix(start, []byte("PAR1\x15")):
		return Parquet
	case jsonStart.Match(plainText(start)):
		return JSON
	case isBinary(start) || unreadableByContent(start) != "":
		return ""
	}
	return Delimited
}

// plainText makes the ASCII of UTF-16 plain, with or without a byte order mark.
func plainText(start []byte) []byte {
	return bytes.TrimLeft(bytes.ReplaceAll(start, []byte{0}, nil), "\xEF\xBB\xBF\xFF\xFE")
}

// isBinary looks for the control characters that no one separates cells with. Any byte may be half of a letter in UTF-16.
func isBinary(start []byte) bool {
	if bytes.HasPrefix(start, []byte("\xFF\xFE")) || bytes.HasPrefix(start, []byte("\xFE\xFF")) {
		return false
	}
	return slices.ContainsFunc(start, func(b byte) bool { return (b >= 0x04 && b <= 0x08) || (b >= 0x0E && b <= 0x19) })
}

// unreadableByName names the format of a data file that cannot be read, or returns "".
func unreadableByName(path string) string {
	return map[string]string{".avro": "Avro", ".orc": "ORC"}[innerExt(path)]
}

func unreadableByContent(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("Obj\x01")):
		return "Avro"
	case bytes.HasPrefix(start, []byte("ORC")) && isBinary(start): // A header may start with ORCID.
		return "ORC"
	}
	return ""
}

func (f File) refuseAvroAndORC() error {
	start, _ := f.start() // Whoever reads the file reports why it cannot be read.
	format := cmp.Or(unreadableByContent(start), unreadableByName(f.Path))
	if format == "" {
		return nil
	}
	return fault.Inputf("%s is an %s file, which cannot be read; convert it to Parquet or JSON lines, as Spark can, "+
		"or load it into a database and audit the table", f.Name(), format)
}
