package sqlcheck

import (
	"errors"
	"fmt"
	"strings"

	gsql "github.com/goccy/go-googlesql"
)

// script is what the statements so far have left behind. The analyzer sees one statement at a time.
type script struct {
	*frontEnd
	tables        catalog
	inTransaction bool
}

// next checks and applies the first statement of sql, and returns where that statement ends.
func (s *script) next(sql string) (end int, err error) {
	location := must(gsql.NewParseResumeLocationFromString(sql))
	output, err := gsql.AnalyzeNextStatement(location, s.options, s.tables.build(s.frontEnd), s.types)
	end = int(must(location.BytePosition()))
	if end == 0 {
		end = len(sql) // A statement that does not parse has no known end.
	}
	if err != nil {
		return end, err
	}
	statement := must(output.ResolvedStatement())
	if err := checkWindows(statement); err != nil {
		return end, err
	}
	return end, s.apply(statement)
}

func (s *script) apply(statement gsql.ResolvedStatementNode) error {
	switch statement := statement.(type) {
	case *gsql.ResolvedQueryStmt:
		for _, column := range must(statement.OutputColumnList()) {
			if err := checkColumnName(must(column.Name())); err != nil {
				return err
			}
		}
	case *gsql.ResolvedCreateTableStmt:
		return s.create(statement.ResolvedCreateTableStmtBase)
	case *gsql.ResolvedCreateTableAsSelectStmt:
		return s.create(statement.ResolvedCreateTableStmtBase)
	case *gsql.ResolvedAlterTableStmt:
		return s.allowDDL(path(must(statement.NamePath())))
	case *gsql.ResolvedDropStmt:
		return s.drop(statement)
	case *gsql.ResolvedBeginStmt:
		if s.inTransaction {
			return errors.New("transactions cannot be nested")
		}
		s.inTransaction = true
	case *gsql.ResolvedCommitStmt:
		if !s.inTransaction {
			return errors.New("no transaction is open")
		}
		s.inTransaction = false
	}
	return nil
}

func (s *script) create(statement *gsql.ResolvedCreateTableStmtBase) error {
	name := path(must(statement.NamePath()))
	temporary := must(statement.CreateScope()) == gsql.ResolvedCreateStatementEnums_CreateScopeCreateTemp
	if temporary != name.temporary() {
		return errors.New("a temporary table needs a bare name, and a permanent one `project`.`dataset`.`table`")
	}
	if err := s.allowDDL(name); err != nil {
		return err
	}
	if _, exists := s.tables[name.key()]; exists {
		switch must(statement.CreateMode()) {
		case gsql.ResolvedCreateStatementEnums_CreateModeCreateIfNotExists:
			return nil
		case gsql.ResolvedCreateStatementEnums_CreateModeCreateDefault:
			return fmt.Errorf("table %s already exists", name)
		}
	}
	definitions := must(statement.ColumnDefinitionList())
	for _, definition := range definitions {
		if err := checkColumnName(must(definition.Name())); err != nil {
			return err
		}
	}
	s.tables[name.key()] = newTable(name, definitions)
	return nil
}

func (s *script) drop(statement *gsql.ResolvedDropStmt) error {
	if kind := must(statement.ObjectType()); !strings.EqualFold(kind, "TABLE") {
		return fmt.Errorf("DROP %s is not supported", kind)
	}
	name := path(must(statement.NamePath()))
	if err := s.allowDDL(name); err != nil {
		return err
	}
	if _, exists := s.tables[name.key()]; !exists && !must(statement.IsIfExists()) {
		return fmt.Errorf("table %s does not exist", name)
	}
	delete(s.tables, name.key())
	return nil
}

func (s *script) allowDDL(name path) error {
	if s.inTransaction && !name.temporary() {
		return fmt.Errorf("permanent table %s cannot be created, altered or dropped inside a transaction", name)
	}
	return nil
}
