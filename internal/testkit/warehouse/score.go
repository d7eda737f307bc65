package warehouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
)

// Score is how a scan did on generated tables.
type Score struct {
	// Of the faulty tables, Exact have an error with the right number of copies, and CalledClean have no finding.
	Faulty, Exact, CalledClean int
	// Of the healthy tables, Clean are called so, and FalseErrors have an error or failed.
	Healthy, Clean, FalseErrors int
	// Misses describes each table that is neither exact nor rightly clean.
	Misses []string
}

// Add scores a scan, whose names may have a schema or an extension.
func (s *Score) Add(tables []Table, result audit.Result) {
	byName := map[string]audit.Table{}
	for _, scanned := range result.Tables {
		name := strings.TrimSuffix(scanned.Name, ".csv")
		byName[name[strings.LastIndex(name, ".")+1:]] = scanned
	}
	for _, table := range tables {
		s.add(table, byName[table.Name])
	}
}

func (s *Score) add(table Table, scanned audit.Table) {
	hasError := slices.ContainsFunc(scanned.Findings, func(f audit.Finding) bool { return f.Severity == audit.SeverityError })
	isClean := scanned.Status == audit.StatusClean
	if table.Copies > 0 {
		s.Faulty++
	} else {
		s.Healthy++
	}
	switch {
	case table.Copies > 0 && hasError && scanned.Totals.Copies == table.Copies:
		s.Exact++
		return
	case table.Copies == 0 && isClean:
		s.Clean++
		return
	case isClean:
		s.CalledClean++
	case table.Copies == 0 && (hasError || scanned.Status == audit.StatusFailed || scanned.Status == ""):
		s.FalseErrors++
	}
	s.Misses = append(s.Misses, fmt.Sprintf("%s (%s) has %d copies by %v, aside %v; got %s with %d by %v, aside %v: %s%v",
		table.Name, table.Kind, table.Copies, table.Key, table.Delivery,
		scanned.Status, scanned.Totals.Copies, scanned.Key, scanned.DeliveryColumns, scanned.Error, scanned.Inferred))
}

// Passes reports that nine in ten faulty tables are exact, none is called clean, and no healthy one has an error.
func (s Score) Passes() bool {
	return 10*s.Exact >= 9*s.Faulty && s.CalledClean == 0 && s.FalseErrors == 0
}

func (s Score) String() string {
	return fmt.Sprintf("of %d faulty tables %d are exact and %d called clean; of %d healthy ones %d are clean and %d have an error\n%s",
		s.Faulty, s.Exact, s.CalledClean, s.Healthy, s.Clean, s.FalseErrors, strings.Join(s.Misses, "\n"))
}
