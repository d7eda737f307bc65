// Package textfile reads CSV and JSON files record by record, keeping each record's own bytes.
//
// One splitter both feeds the engine and writes the cleaned file, so the two cannot disagree
// about where a record ends. DuckDB's readers retype, drop and merge values, and neither they
// nor encoding/csv give back the bytes of a record.
package textfile

// Options say what a file does not say about itself. The zero value detects everything.
type Options struct {
	// Delimiter is one ASCII character, "tab" or `\t`.
	Delimiter string
	// Encoding is one of Encodings.
	Encoding string
	// Quote is one punctuation mark or "none", and Escape one punctuation mark.
	Quote, Escape string
	// NoHeader says that the first line is a record, and HasHeader that it is not, however it looks.
	NoHeader, HasHeader bool
	// Records is the member of one JSON object that is the array of records.
	Records string
	// Nulls are more spellings of NULL.
	Nulls []string
	// Names are the columns that will be asked for. They tell a header from a title, and may be dotted paths into JSON.
	Names []string
	// Delivery are the columns that will be left out when rows are compared.
	Delivery []string
	// Patterns make a column of each nested member whose path fits one.
	Patterns []string
	// AssumeUTF8 saves a reading of each file that does not state its encoding. It was right if Scan succeeds.
	// After an input error, only a table made without it says what the files really are.
	AssumeUTF8 bool
}
