package main

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An exported name must keep working for good, so each one has to be added to the list on purpose.
// Fields and functions are listed with their types, so that a change to one shows too.
func TestExportedNames(t *testing.T) {
	var names []string
	for _, folder := range []string{"audit", "cmd", "dedupe", "queries", "report"} {
		for _, name := range exportedNames(readPackage(t, folder)) {
			names = append(names, folder+"."+name)
		}
	}
	file, err := os.ReadFile("testdata/exported.txt")
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.Split(strings.TrimSpace(string(file)), "\n")
	for _, name := range names {
		if !slices.Contains(listed, name) {
			t.Errorf("not in testdata/exported.txt: %s", name)
		}
	}
	for _, name := range listed {
		if !slices.Contains(names, name) {
			t.Errorf("no longer exported: %s", name)
		}
	}
}

// readPackage returns the exported part of a package.
func readPackage(t *testing.T, folder string) *doc.Package {
	t.Helper()
	positions := token.NewFileSet()
	paths, _ := filepath.Glob(folder + "/*.go")
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	exported, err := doc.NewFromFiles(positions, files, folder)
	if err != nil {
		t.Fatal(err)
	}
	return exported
}

func exportedNames(p *doc.Package) (names []string) {
	values, functions := slices.Concat(p.Consts, p.Vars), p.Funcs
	for _, named := range p.Types {
		values, functions = slices.Concat(values, named.Consts, named.Vars), slices.Concat(functions, named.Funcs, named.Methods)
		definition := named.Decl.Specs[0].(*ast.TypeSpec).Type
		record, isStruct := definition.(*ast.StructType)
		if !isStruct {
			names = append(names, named.Name+" "+types.ExprString(definition))
			continue
		}
		names = append(names, named.Name+" struct")
		for _, field := range record.Fields.List {
			if len(field.Names) == 0 {
				names = append(names, named.Name+" embeds "+types.ExprString(field.Type))
			}
			for _, name := range field.Names {
				names = append(names, named.Name+"."+name.Name+" "+types.ExprString(field.Type))
			}
		}
	}
	for _, group := range values {
		names = append(names, group.Names...)
	}
	for _, function := range functions {
		name := strings.TrimLeft(function.Recv+"."+function.Name, "*.")
		names = append(names, name+" "+types.ExprString(function.Decl.Type))
	}
	return names
}
