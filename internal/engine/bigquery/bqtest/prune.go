package bqtest

import (
	"slices"
	"strings"
)

// reference is one place where a statement reads a table.
type reference struct {
	// table is project.dataset.table, or a bare name that may be a temporary table's.
	table string
	alias string
	// query is the SELECT or the DML that holds the reference, and filter its conditions on the rows.
	query, filter nodes
}

// references lists the tables that a statement reads, at any depth.
func references(ns nodes) (found []reference) {
	for _, query := range ns.split("UNION") {
		for i, n := range query {
			found = append(found, references(n.kids)...)
			if query.at(i-1).is("FROM", "JOIN", "USING", "UPDATE") || (i == 2 && query.startsWith("MERGE INTO")) {
				if n.kind == name || n.kind == word {
					found = append(found, referenceAt(query, i))
				}
			}
		}
	}
	return found
}

func referenceAt(query nodes, i int) reference {
	r := reference{table: query[i].text, query: query}
	after := query[i+1:]
	if table, ok := query.tableAt(i); ok {
		r.table, after = table, query[i+5:]
	} else if query.at(i + 4).is(catalog) {
		r.table = catalog
	}
	if after.startsWith("AS") {
		r.alias = after[1].text
	}
	r.filter = after.between("WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "LIMIT")
	if query.startsWith("MERGE") && i == 2 {
		// The rows that the source does not match are all the rest, so then it is their clause that must prune.
		r.filter = after.between("ON", "WHEN")
		if at := after.index("SOURCE"); at >= 0 {
			r.filter = after[at:].between("AND", "THEN")
		}
	}
	return r
}

// between returns what follows a keyword, up to the first of some others.
func (ns nodes) between(start string, ends ...string) nodes {
	at := ns.index(start)
	if at < 0 {
		return nil
	}
	rest := ns[at+1:]
	if end := slices.IndexFunc(rest, func(n node) bool { return n.is(ends...) }); end >= 0 {
		return rest[:end]
	}
	return rest
}

// reads reports whether the query names a column of the table, or takes them all.
func (r reference) reads(column string) bool { return r.mentions(r.query, column, true) }

// mentions takes a name with no alias for the table's only if bare is set, which a subquery with a FROM of its own clears.
func (r reference) mentions(ns nodes, column string, bare bool) bool {
	for i, n := range ns {
		before, next := ns.at(i-1), ns.at(i+1)
		isOurs := before.is(".") && r.isAlias(ns.at(i-2))
		switch {
		case n.kind == group:
			if !r.isRebound(n.kids) && r.mentions(n.kids, column, bare && n.kids.index("FROM") < 0) {
				return true
			}
		case n.is("*") && (isOurs || (bare && before.is("SELECT", "DISTINCT", ","))):
			return true
		case n.kind == text || before.is("AS") || next.kind == group:
		case r.isAlias(n) && !before.is(".") && !next.is("."):
			return true
		case strings.EqualFold(n.text, column) && (isOurs || (bare && !before.is("."))):
			return true
		}
	}
	return false
}

func (r reference) isAlias(n node) bool { return r.alias != "" && n.kind == word && n.text == r.alias }

// isRebound reports whether a subquery gives the alias to a table of its own.
func (r reference) isRebound(ns nodes) bool {
	for i, n := range ns {
		if r.isAlias(n) && ns.at(i-1).is("AS") {
			return true
		}
	}
	return false
}

// pruning returns the part of a condition that BigQuery skips partitions by, or nil. That is the terms that
// compare the partition column, bare or cut to a unit of time, with constants.
func (r reference) pruning(condition nodes, column string) nodes {
	if len(condition) == 1 && condition[0].kind == group {
		return r.pruning(condition[0].kids, column)
	}
	for _, operator := range []string{"OR", "AND"} {
		terms := operands(condition, operator)
		if len(terms) < 2 {
			continue
		}
		var kept nodes
		for _, term := range terms {
			part := r.pruning(term, column)
			if part == nil && operator == "OR" {
				return nil
			} else if part != nil {
				kept = append(kept, node{kind: symbol, text: operator}, node{kind: group, kids: part})
			}
		}
		if kept == nil {
			return nil
		}
		return kept[1:]
	}
	if column == "" || !r.mentions(condition, column, true) || !r.comparesWithConstants(condition, column) {
		return nil
	}
	return condition
}

// operands cuts a condition at AND or at OR, but not within a BETWEEN or a CASE.
func operands(ns nodes, operator string) (terms []nodes) {
	start, cases, inBetween := 0, 0, false
	for i, n := range ns {
		switch {
		case n.is("CASE"):
			cases++
		case n.is("END"):
			cases--
		case cases > 0:
		case n.is("BETWEEN"):
			inBetween = true
		case n.is("AND") && inBetween:
			inBetween = false
		case n.is(operator):
			terms, start = append(terms, ns[start:i]), i+1
		}
	}
	return append(terms, ns[start:])
}

func (r reference) comparesWithConstants(ns nodes, column string) bool {
	for i, n := range ns {
		switch {
		case n.kind == group:
			if !r.comparesWithConstants(n.kids, column) {
				return false
			}
		case n.kind == text || strings.EqualFold(n.text, column) || r.isAlias(n) || strings.Trim(n.text, "0123456789") == "":
		case n.is("-") && ns.at(i-1).is("<", "<=", ">", ">=", "=", "BETWEEN", "AND"):
		case !n.is(".", ",", "<", "<=", ">", ">=", "=", "BETWEEN", "AND", "IN", "IS", "NOT", "NULL", "TIMESTAMP", "DATE", "DATETIME",
			"TIMESTAMP_TRUNC", "DATETIME_TRUNC", "DATE_TRUNC", "HOUR", "DAY", "MONTH", "YEAR"):
			return false
		}
	}
	return true
}
