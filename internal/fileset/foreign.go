package fileset

import (
	"bytes"

	"github.com/unreplay/unreplay/internal/fault"
)

// foreignByName names the format of a data file that cannot be read, or returns "".
func foreignByName(path string) string {
	return map[string]string{".avro": "Avro", ".orc": "ORC"}[innerExt(path)]
}

func foreignByContent(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("Obj\x01")):
		return "Avro"
	case bytes.HasPrefix(start, []byte("ORC")) && isBinary(start): // A header may start with ORCID.
		return "ORC"
	}
	return ""
}

// checkNotForeign refuses Avro and ORC, and says which it is.
func (f File) checkNotForeign() error {
	start, _ := f.start() // Whoever reads the file reports why it cannot be read.
	format := foreignByContent(start)
	if format == "" {
		format = foreignByName(f.Path)
	}
	if format == "" {
		return nil
	}
	return fault.Inputf("%s is an %s file, which cannot be read; convert it to Parquet or JSON lines, as Spark can, "+
		"or load it into a database and audit the table", f.Name(), format)
}
