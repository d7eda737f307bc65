package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words which files hold copies, and which of them a plan rewrites.

const screenFiles = 5

func (s screen) files(t audit.Table) {
	if len(t.Files) > 0 {
		s.Gap()
		s.Say("Files", filesSummary(t.Files))
		s.Grid(filesGrid("Copies", belowPrefix(t.Source, t.Files), screenFiles))
	}
}

// belowPrefix names the objects of a store from the source's prefix, as a narrow screen would cut the end off a whole URL.
func belowPrefix(source string, files []audit.FileCopies) []audit.FileCopies {
	if !strings.Contains(source, "://") {
		return files
	}
	prefix := strings.TrimSuffix(source, "/") + "/"
	if pattern := strings.IndexAny(prefix, "*?[{"); pattern >= 0 {
		prefix = prefix[:strings.LastIndex(prefix[:pattern], "/")+1]
	}
	files = slices.Clone(files)
	for i := range files {
		files[i].Path = strings.TrimPrefix(files[i].Path, prefix)
	}
	return files
}

func (c chapter) files() {
	if files := c.Files; len(files) > 0 {
		c.section("Files")
		c.Paragraph("", filesSummary(files))
		c.Grid(filesGrid("Copies", files, pageDays))
	}
}

func filesSummary(files []audit.FileCopies) string {
	text := "The copies are in " + words.Count(len(files), "file", "files") + "."
	repeats := slices.DeleteFunc(slices.Clone(files), func(file audit.FileCopies) bool { return file.Repeats == "" })
	if len(repeats) > 0 {
		text += fmt.Sprintf(" The whole of %s repeats %s.", repeats[0].Path, repeats[0].Repeats)
	}
	if len(repeats) > 1 {
		text += " " + words.Count(len(repeats)-1, "more file repeats", "more files each repeat") + " another."
	}
	return text
}

// filesGrid lists the files with the most copies, and adds up the rest.
func filesGrid(heading string, files []audit.FileCopies, limit int) layout.Grid {
	g := layout.NumberGrid("File", "Rows", heading)
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b audit.FileCopies) int { return cmp.Compare(b.Copies, a.Copies) })
	var rest audit.FileCopies
	for i, file := range files {
		if i < limit {
			g.Add(file.Path, words.Number(file.Rows), words.Number(file.Copies))
		} else {
			rest.Rows += file.Rows
			rest.Copies += file.Copies
		}
	}
	if len(files) > limit {
		g.Add(words.Count(len(files)-limit, "other file", "other files"), words.Number(rest.Rows), words.Number(rest.Copies))
	}
	return g
}

// rewrittenFiles names each file from the source's root, and gives the rows that it loses as its copies.
func rewrittenFiles(lake *dedupe.InPlace) (files []audit.FileCopies) {
	for _, file := range lake.Files {
		if file.Removed > 0 {
			name, _ := filepath.Rel(lake.Root, file.Path) // Both are absolute.
			files = append(files, audit.FileCopies{Path: cmp.Or(name, file.Path), Rows: file.Rows, Copies: file.Removed})
		}
	}
	return files
}

func rewriteGrid(plan *dedupe.Plan, limit int) layout.Grid {
	if plan.InPlace == nil {
		return layout.Grid{}
	}
	return filesGrid("Removed", rewrittenFiles(plan.InPlace), limit)
}

func rewriteSummary(lake *dedupe.InPlace) string {
	files := rewrittenFiles(lake)
	if len(files) == 0 {
		return "No file is rewritten."
	}
	text := fmt.Sprintf("The plan rewrites %s in place and keeps the originals in %s, for undo. "+
		"Files are replaced one at a time, so a reader may see some copies gone and others not, but never misses an event.",
		words.Count(len(files), "file", "files"), lake.QuarantineDir)
	if emptied := slices.DeleteFunc(files, func(file audit.FileCopies) bool { return file.Copies < file.Rows }); len(emptied) > 0 {
		text += " " + words.Count(len(emptied), "file loses every row, and stays empty.", "files lose every row, and stay empty.")
	}
	return text
}

func quarantineOf(plan *dedupe.Plan) string {
	if plan.InPlace != nil {
		return plan.InPlace.QuarantineDir
	}
	return plan.Quarantine
}
