package cmd

import (
	"fmt"
	"io"
	"strings"

	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

func (a *app) printEstimate(estimate run.Estimate, err error) error {
	if err != nil {
		return err
	}
	if a.spec.Format == report.JSON {
		return a.emit(a.spec.Output, func(w io.Writer) error { return words.WriteJSON(w, estimate) })
	}
	return a.emitText(a.spec.Output, estimateText(estimate))
}

// estimateText is SQL, with the totals last so that they stay in view.
func estimateText(r run.Estimate) string {
	var text strings.Builder
	for _, statement := range r.Statements {
		when := ""
		if !statement.Certain {
			when = ", only where keys " + r.Trouble() + ", so at most"
		}
		fmt.Fprintf(&text, "-- %s%s: %s\n%s\n", words.Plain(statement.Purpose), when, words.Bill(statement.Bytes), statement.SQL)
	}
	for _, problem := range r.Unpriced {
		fmt.Fprintf(&text, "-- Not priced: %s\n", words.Plain(problem))
	}
	fmt.Fprintf(&text, "-- Dry run: nothing was run or billed.\n-- Estimate: %s.\n", words.Bill(r.Bytes))
	if r.MostBytes > r.Bytes {
		fmt.Fprintf(&text, "-- If keys %s on every day: up to %s.\n", r.Trouble(), words.Bill(r.MostBytes))
	}
	if r.Assumes != "" {
		fmt.Fprintf(&text, "-- %s\n", r.Assumes)
	}
	fits := "within"
	if r.Bytes > r.MaxBytesBilled {
		fits = "OVER"
	}
	fmt.Fprintf(&text, "-- The estimate is %s --max-bytes-billed, which is %s.\n", fits, words.Bytes(r.MaxBytesBilled))
	fmt.Fprintf(&text, "-- Prices are on demand, at USD %.2f a TiB.\n", words.Dollars(1<<40))
	return text.String()
}
