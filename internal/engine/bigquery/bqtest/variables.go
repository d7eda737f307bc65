package bqtest

import (
	"context"
	"database/sql"
	"slices"
)

// variable is one of a script's. It stands in statements as a literal, as BigQuery skips partitions by it.
type variable struct {
	typeName string
	value    sql.NullString
}

// declare takes what follows DECLARE: names with commas between them, and a type.
func (e *execution) declare(ns nodes) {
	last := len(ns) - 1
	for _, declared := range ns[:last].split(",") {
		e.variables[declared[0].text] = variable{typeName: ns[last].text}
	}
}

func (e *execution) set(ctx context.Context, name string, value nodes) error {
	v, declared := e.variables[name]
	if !declared {
		return invalid("Undeclared variable: %s", name)
	}
	err := e.conn.QueryRowContext(ctx, "SELECT CAST("+e.translate(value)+" AS VARCHAR)").Scan(&v.value)
	e.variables[name] = v
	return err
}

// withValues puts each variable's value in its place, except where it is being set.
func (e *execution) withValues(ns nodes) (replaced nodes) {
	for i, n := range ns {
		v, isVariable := e.variables[n.text]
		switch {
		case !isVariable || n.kind != word || ns.at(i-1).is("SET", "."):
			n.kids = e.withValues(n.kids)
			replaced = append(replaced, n)
		case !v.value.Valid:
			replaced = append(replaced, node{kind: word, text: "NULL"})
		case v.typeName == "INT64":
			replaced = append(replaced, node{kind: text, text: v.value.String}) // DuckDB reads it as what it is compared with.
		default:
			replaced = slices.Concat(replaced, nodes{{kind: word, text: v.typeName}, {kind: text, text: v.value.String}})
		}
	}
	return replaced
}
