// Package sqlcheck checks SQL with GoogleSQL, the front end that BigQuery uses. It is a module of
// its own because the analyzer takes minutes and gigabytes to compile.
//
// It checks names, types and the order of statements. Nothing runs, so SQL that passes can still
// fail on BigQuery.
package sqlcheck

import (
	"errors"
	"fmt"
	"regexp"
	"sync"

	bq "google.golang.org/api/bigquery/v2"
)

// The library has one heap for the whole process, so all checks share one front end and take turns.
var (
	turn   sync.Mutex
	shared = sync.OnceValue(newFrontEnd)
)

// filler matches the space and comments before a statement.
var filler = regexp.MustCompile(`^(?:\s|--.*)*`)

// Check analyses a query or a script as BigQuery would, against the tables.
func Check(sql string, tables []*bq.Table) error {
	turn.Lock()
	defer turn.Unlock()

	s := &script{frontEnd: shared(), tables: catalog{}}
	for _, t := range tables {
		if err := s.declare(t); err != nil {
			return err
		}
	}
	sql = withoutVariables(filler.ReplaceAllString(sql, ""))
	for {
		end, err := s.next(sql)
		if err != nil {
			return fmt.Errorf("statement `%.200s`: %w", sql[:end], err)
		}
		sql = filler.ReplaceAllString(sql[end:], "")
		if sql == "" {
			break
		}
	}
	if s.inTransaction {
		return errors.New("the script ends without COMMIT, so BigQuery would roll it back")
	}
	return nil
}

// must and do unwrap library calls that fail only if the library is broken. They panic, so that a
// test which expects a refusal cannot take such a fault for one.
func must[T any](v T, err error) T {
	do(err)
	return v
}

func do(err error) {
	if err != nil {
		panic(fmt.Errorf("googlesql: %w", err))
	}
}
