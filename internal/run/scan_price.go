package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// Price estimates the scan, and runs no query.
func (s *Scan) Price(ctx context.Context) (Estimate, error) {
	billing, ok := s.driver().(engine.Billing)
	if !ok {
		return Estimate{}, s.costsNothing()
	}
	ctx, stop := s.showProgress(ctx)
	defer stop()
	estimate := s.newEstimate(billing.Cap())
	for _, table := range s.tables {
		if err := s.priceTable(ctx, table, &estimate); err != nil {
			estimate.Unpriced = append(estimate.Unpriced, nameOf(table)+": "+Explain(ctx, s.Spec, err))
		}
	}
	return estimate, ctx.Err()
}

// priceTable prices the audit by the likeliest key. A table whose keys repeat may take several.
func (s *Scan) priceTable(ctx context.Context, table engine.Listed, estimate *Estimate) error {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	progress.Step(ctx, "Price "+nameOf(table))
	inference, err := s.inferenceFor(s.driver(), table)
	if err != nil {
		return err
	}
	inference.SampleOnly = true
	likeliest, err := discover.Infer(ctx, inference)
	if err != nil {
		return err
	}
	request := inference.Audit
	request.Input.Rule = likeliest.Audit.Rule
	if request.Input.Rule.TimeColumn == "" {
		request = request.WithoutRange("")
	}
	reader, err := s.driver().Open(ctx, table.Origin, request.Input.Rule)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := estimate.addAudit(ctx, reader, request, "", nameOf(table)+": "); err != nil {
		return err
	}
	return s.priceOffsets(ctx, s.jobFor(s.driver(), table), reader, likeliest, estimate)
}

// cheapestFirst orders the tables' places, so that one large table does not use up a cap that many small ones would fit in.
func (s *Scan) cheapestFirst(ctx context.Context) []int {
	places := make([]int, len(s.tables))
	prices := make([]Estimate, len(s.tables))
	for i, table := range s.tables {
		places[i] = i
		if s.billed() != nil {
			_ = s.priceTable(ctx, table, &prices[i]) // Its scan meets the same error, and reports it.
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(prices[a].Bytes, prices[b].Bytes) })
	return places
}
