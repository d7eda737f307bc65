package textfile_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/unreplay/unreplay/internal/fileio/fileset"
)

// awkward writes random files that are hard to cut into blocks. About one set in three is malformed.
type awkward struct{ *rand.Rand }

func (a awkward) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a awkward) sometimes(oneIn int, text string) string {
	if a.IntN(oneIn) > 0 {
		return ""
	}
	return text
}

func (a awkward) files(t *testing.T, folder string) fileset.Set {
	set, write := fileset.Set{Kind: fileset.Delimited}, a.csv
	if a.IntN(2) == 0 {
		set.Kind, write = fileset.JSON, a.json
	}
	for i := range 1 + a.IntN(3) {
		file := fileset.File{Path: filepath.Join(folder, fmt.Sprint(i))}
		if a.IntN(5) == 0 {
			file.Folders = []fileset.Folder{{Name: a.pick("id", "region"), Value: a.pick("eu", "")}}
		}
		if err := os.WriteFile(file.Path, a.save(write()), 0o600); err != nil {
			t.Fatal(err)
		}
		set.Files = append(set.Files, file)
	}
	return set
}

func (a awkward) save(text string) []byte {
	switch a.IntN(8) {
	case 0:
		text = utf16LE(text)
	case 1, 2:
		text = "\uFEFF" + text
	}
	if at := a.IntN(len(text) + 1); a.IntN(4) == 0 {
		text = text[:at] + a.pick(`"`, ",", "\xff", "{", "]", "\n", "\x00\xd8") + a.pick(text[at:], text[at:], "")
	}
	if a.IntN(12) > 0 {
		return []byte(text)
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	fmt.Fprint(w, text)
	_ = w.Close() // A bytes.Buffer cannot fail.
	return packed.Bytes()
}

func (a awkward) csv() string {
	delimiter, ends := a.pick(",", ",", ";", "\t", ", "), [][]string{{"\n"}, {"\n"}, {"\r\n"}, {"\n", "\r\n"}, {"\r"}}[a.IntN(5)]
	header := strings.ReplaceAll(a.pick("id,at,note", "note,ID,more", "id,,at,"), ",", delimiter)
	text := a.sometimes(6, "A title"+ends[0]+ends[0]) + header + ends[0]
	for range a.IntN(40) {
		var cells []string
		for range strings.Count(header, delimiter) + 1 {
			cell := a.pick("", "7", "plain text", "é", "x\x1fy", "note")
			if a.IntN(6) == 0 {
				cell = a.pick(`5" disk`, `"a""b"`, `""`, "\"two\n1,2,3\nlines\"", "\"\r\n\"", "\"a\rb\"")
			}
			cells = append(cells, cell)
		}
		text += strings.Join(cells, delimiter) + a.pick(ends...) + a.sometimes(12, a.pick("", " ", header)+a.pick(ends...))
	}
	return strings.TrimSuffix(text, a.sometimes(3, ends[0]))
}

func (a awkward) json() string {
	space := a.pick("", "", " ", "\n", "\r\n  ")
	var records []string
	for i := range a.IntN(40) {
		var members []string
		for range a.IntN(5) {
			name := a.pick("id", "at", "m", `\u0069d`, fmt.Sprint("late", i/8))
			value := a.pick(`7`, `"7"`, `null`, `""`, `"a long text"`, `"é\"},{\n"`, `{"at":1, "b":[ ]}`, `[{"a":1},`+space+`{"a":2}]`, `-1.5e3`)
			members = append(members, `"`+name+`":`+space+value)
		}
		records = append(records, "{"+space+strings.Join(members, ","+space)+space+"}")
	}
	if a.IntN(3) == 0 {
		return "[" + space + strings.Join(records, ","+space) + space + "]" + a.pick("", "\n")
	}
	return strings.Join(records, a.pick("\n", "\n", "\r\n", "\n\n", " ")) + a.pick("", "\n")
}
