//go:build unix && heavy

package faults

import (
	"strconv"
	"sync"
	"testing"
)

// workers is one more than a small machine's cores, as trials spend some of their time waiting.
const workers = 3

// chosenTrials lists so many indexes from first, or else the one that -trial names.
func chosenTrials(first, count int) (indexes []int) {
	if *onlyTrial >= 0 {
		return []int{*onlyTrial}
	}
	for n := range count {
		indexes = append(indexes, first+n)
	}
	return indexes
}

// runTrials runs a subtest for each index, several at once. No two that run together have the same worker, which counts from 0.
func runTrials(t *testing.T, indexes []int, atOnce int, run func(t *testing.T, worker, index int)) {
	queue := make(chan int, len(indexes))
	for _, index := range indexes {
		queue <- index
	}
	close(queue)
	suite := t.Name()
	var running sync.WaitGroup
	for worker := range atOnce {
		running.Go(func() {
			for index := range queue {
				t.Run(strconv.Itoa(index), func(t *testing.T) {
					t.Cleanup(func() {
						if t.Failed() {
							t.Logf("to run it again: go test -tags heavy ./internal/testkit/faults -v -run %s -seed %d -trial %d", suite, *seed, index)
						}
					})
					run(t, worker, index)
				})
			}
		})
	}
	running.Wait()
}
