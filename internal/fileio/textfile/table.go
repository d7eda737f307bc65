package textfile

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// maxColumns stops JSON whose member names are data from making every row as wide as the whole file.
const maxColumns = 10_000

// Table reads several files as one table. Columns are matched by name, and numbered as they first appear.
type Table struct {
	// Columns holds the names known so far. Those of JSON, and paths into it, are found by a scan.
	Columns []string

	kind    fileset.Kind
	files   []*tableFile
	options Options
	paths   paths
	nulls   *nullSet
	// index finds a column by its name, and folded lists those whose names differ only in case and spaces.
	index  map[string]int
	folded map[string][]int
	// growing is held to add a column during a scan, and shared to look one up.
	growing sync.RWMutex
	// blockSize, if set, overrides the constant.
	blockSize int
}

// tableFile is a file and what has been found out about it.
type tableFile struct {
	fileset.File
	encoding  textEncoding
	header    []string
	delimiter byte
	// places are the columns of its header's cells and then of its folders.
	places      []int
	assumptions []assumption
	// start is the Offset at which its text starts, and found how it stood before it was read.
	start int64
	found fs.FileInfo
	// records is how many the last scan found.
	records int64
}

// passHeader reads a delimited file's header again.
func (f *tableFile) passHeader(r *Reader) error {
	if r.isJSON {
		return nil
	}
	err := r.readHeader()
	if err == nil && !slices.Equal(r.Header, f.header) {
		return f.changed()
	}
	return err
}

func (f *tableFile) changed() error {
	return fmt.Errorf("%s changed while it was being read; run the command again", f.Name())
}

// NewTable finds the encodings of the files, and reads their headers.
func NewTable(ctx context.Context, set fileset.Set, options Options) (*Table, error) {
	t, err := (&Table{options: options}).Over(ctx, set)
	if err == nil && !t.IsJSON() && len(t.Columns) == 0 {
		return nil, fault.Inputf("%s is empty: it has not even a header line", set.Files[0].Name())
	}
	return t, err
}

// Over returns a table of other files that numbers its columns as t does, so that their rows can be compared.
// Nothing else is carried over, so the files are read as they would be on their own.
func (t *Table) Over(ctx context.Context, set fileset.Set) (*Table, error) {
	other := &Table{kind: set.Kind, options: t.options, index: map[string]int{}, folded: map[string][]int{}}
	other.nulls = newNullSet(t.options.Nulls)
	for _, name := range t.Columns {
		other.column(name)
	}
	for _, file := range set.Files {
		if err := other.add(ctx, file); err != nil {
			return nil, err
		}
	}
	other.paths = other.findPaths()
	return other, nil
}

func (t *Table) add(ctx context.Context, file fileset.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	found, _ := os.Stat(file.Path) // If it has just gone, it counts as changed.
	options := t.options
	// One that unpacks without end must be found out before its rows fill the memory.
	options.AssumeUTF8 = options.AssumeUTF8 && (!content.Compressed || !file.Swells())
	encoding, err := findEncoding(file.Name(), &fullReader{ctx: ctx, input: content}, options)
	content.Close()
	if err != nil {
		return err
	}
	added := &tableFile{File: file, encoding: encoding, found: found}
	t.files = append(t.files, added)
	if t.IsJSON() {
		return nil
	}
	return t.read(ctx, added, func(r *Reader) error {
		err := r.readHeader()
		added.delimiter = r.Delimiter()
		added.header = r.Header
		added.places = t.place(r.Header, file.Folders)
		if err == nil && len(t.Columns) > maxColumns {
			return r.Errorf("%v", errColumns)
		}
		return err
	})
}

// read calls use with a reader at the start of a file.
func (t *Table) read(ctx context.Context, file *tableFile, use func(*Reader) error) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	r := &Reader{name: file.Name(), encoding: file.encoding, compressed: content.Compressed}
	if err := r.start(ctx, content, t.kind, t.options); err != nil {
		return err
	}
	r.csv.doubtsQuotes = t.options.Quote == ""
	if !content.Compressed && file.encoding.codec == nil {
		r.skip = content.Skip
	}
	return use(r)
}

// IsJSON reports whether the files are JSON, where letter case tells names apart.
func (t *Table) IsJSON() bool { return t.kind == fileset.JSON }

// Column returns the number of the column that a user means by name, or -1 if there is none yet.
func (t *Table) Column(name string) int {
	if t.IsJSON() {
		return slices.Index(t.Columns, name)
	}
	if path, isPath := t.paths.spelled[name]; isPath {
		return slices.Index(t.Columns, path)
	}
	return words.Match(name, t.Columns)
}

// Header returns the names of the first delimited file's own columns.
func (t *Table) Header() []string { return t.files[0].header }

func (t *Table) column(name string) int {
	i, ok := t.index[name]
	if !ok {
		i = len(t.Columns)
		t.index[name] = i
		t.Columns = append(t.Columns, name)
		t.folded[fold(name)] = append(t.folded[fold(name)], i)
	}
	return i
}

// place numbers a file's header cells and then its folders. Blank and repeated names get a suffix.
func (t *Table) place(header []string, folders []fileset.Folder) []int {
	names := slices.Clone(header)
	for _, folder := range folders {
		names = append(names, folder.Name)
	}
	taken, alike := map[string]bool{}, map[string]int{}
	for i, name := range names {
		for strings.TrimSpace(name) == "" || taken[name] {
			name = strings.TrimSpace(fmt.Sprintf("%s (column %d)", name, i+1))
		}
		names[i], taken[name] = name, true
		alike[fold(name)]++
	}
	places := make([]int, len(names))
	for i, name := range names {
		// Another file may spell a name in another case, which is the same column unless either file has both.
		if known := t.folded[fold(name)]; len(known) == 1 && alike[fold(name)] == 1 {
			places[i] = known[0]
		} else {
			places[i] = t.column(name)
		}
	}
	return places
}
