package fileset

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
)

// These names are of documents, code and the marks that writers leave beside data.
var (
	namesWithoutRows = regexp.MustCompile(`^((?i:readme|licen[cs]e|copying|notice|changelog|authors|makefile|dockerfile|manifest|` +
		`(md5|sha\d+|check)sums?|_?success|_(common_)?metadata|thumbs)(\.(txt|db))?|(README|LICEN[CS]E)[-_][A-Za-z]+|` +
		`_(started|committed)_.*|\._.*|.*_\$folder\$)$`)
	extsWithoutRows = strings.Fields(`.crc .md5 .sha1 .sha256 .sha512 .sig .asc .lock .done .manifest .avsc .proto .md .rst .html .pdf
		.png .jpg .jpeg .gif .svg .yaml .yml .toml .ini .sql .py .ipynb .sh .go`)
)

func holdsNoRows(path string) bool {
	return namesWithoutRows.MatchString(filepath.Base(path)) || slices.Contains(extsWithoutRows, innerExt(path))
}

func (p Place) isEmpty(path string) bool {
	info, err := p.Stat(path)
	return err == nil && info.Size() == 0
}

// hiddenMayHoldRows asks more of a name under a dot, as folders such as .git are full of files with no extension.
func hiddenMayHoldRows(name string) bool {
	if holdsNoRows(name) || isInTableLog(name) {
		return false
	}
	return KindOf(name) != "" || unreadableByName(name) != "" || !strings.Contains("/"+name, "/.")
}

// candidate is a file that a pattern matched. Its kind is empty if it is of none that can be read.
type candidate struct {
	File
	kind Kind
	// guessed is set if only its content says that it is data.
	guessed bool
}

// choose divides files into those to read and those that stay unread. It drops those that hold no rows.
func choose(files []File, pattern string) (Set, error) {
	candidates, err := identify(files, pattern)
	if err != nil {
		return Set{}, err
	}
	set := Set{Kind: commonestKind(candidates)}
	var header []string
	model := slices.IndexFunc(candidates, func(c candidate) bool { return c.kind != "" && !c.guessed })
	if model >= 0 {
		set.Kind = candidates[model].kind
	}
	if model >= 0 && set.Kind == Delimited {
		header = candidates[model].firstCells()
	}
	for _, c := range candidates {
		switch {
		case c.kind == "", c.guessed && (c.kind != set.Kind || !c.startsLike(header)):
			set.Unread = append(set.Unread, c.Path)
		case c.kind != set.Kind:
			return Set{}, fault.Inputf("%s is %s and %s is %s; choose one kind with a quoted pattern such as '%s'",
				candidates[model].Path, set.Kind, c.Path, c.kind, Join(Dir(c.Path), "*"+Ext(c.Path)))
		default:
			set.Files = append(set.Files, c.File)
		}
	}
	return set, nil
}

// identify finds each file's kind. Beside files of a known kind a .txt is as likely to be notes, so it must be asked for.
func identify(files []File, pattern string) ([]candidate, error) {
	anyKnown := slices.ContainsFunc(files, func(file File) bool { return KindOf(file.Path) != "" })
	asked := asksForGenericExt(pattern)
	var candidates []candidate
	for _, file := range files {
		if err := checkCompression(file.Path); err != nil {
			return nil, err
		}
		c := candidate{File: file, kind: KindOf(file.Path)}
		if holdsNoRows(file.Path) || (c.kind == "" && file.place.isEmpty(file.Path)) {
			continue
		}
		bare := innerExt(file.Path) == ""
		if bare || (hasGenericExt(file.Path) && (asked || !anyKnown)) {
			start, err := file.start()
			if err != nil {
				return nil, err
			}
			if len(start) == 0 {
				continue
			}
			c.kind = kindByContent(start)
			c.guessed = bare || !asked
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

// commonestKind puts Delimited last among equals, as any text passes for it.
func commonestKind(candidates []candidate) Kind {
	counts := map[Kind]int{}
	for _, c := range candidates {
		counts[c.kind]++
	}
	return slices.MaxFunc([]Kind{Parquet, JSON, Delimited}, func(a, b Kind) int { return counts[a] - counts[b] })
}

// firstCells splits the first line at every usual delimiter. A file that cannot be read has none, and fails when it is loaded.
func (f File) firstCells() []string {
	start, _ := f.start()
	line, _, _ := strings.Cut(strings.ToLower(string(plainText(start))), "\n")
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;|\t\r\" ", r) })
}

// startsLike reports whether the first line has at least half of the header's names, as prose would not.
func (f File) startsLike(header []string) bool {
	if len(header) == 0 {
		return true
	}
	cells := f.firstCells()
	shared := 0
	for _, name := range header {
		if slices.Contains(cells, name) {
			shared++
		}
	}
	return 2*shared >= len(header)
}
