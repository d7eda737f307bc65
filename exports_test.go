package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An exported name must keep working for good, so each one has to be added to the list on purpose.
func TestExportedNames(t *testing.T) {
	var names []string
	for _, folder := range []string{"audit", "cmd", "dedupe", "queries", "report"} {
		paths, _ := filepath.Glob(folder + "/*.go")
		for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			names = append(names, exportedNames(folder, file)...)
		}
	}
	slices.Sort(names)
	got := strings.Join(names, "\n") + "\n"
	if want, err := os.ReadFile("testdata/exported.txt"); err != nil || got != string(want) {
		t.Errorf("testdata/exported.txt should list (%v):\n%s", err, got)
	}
}

func exportedNames(folder string, file *ast.File) (names []string) {
	add := func(parts ...string) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !ast.IsExported(part) }) {
			names = append(names, folder+"."+strings.Join(parts, "."))
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			parts := []string{node.Name.Name}
			if node.Recv != nil {
				ast.Inspect(node.Recv.List[0].Type, func(part ast.Node) bool {
					if name, ok := part.(*ast.Ident); ok && len(parts) == 1 {
						parts = []string{name.Name, parts[0]}
					}
					return true
				})
			}
			add(parts...)
			return false
		case *ast.TypeSpec:
			add(node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				add(name.Name)
			}
		}
		return true
	})
	return names
}
