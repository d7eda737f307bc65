// Package figures reports a benchmark's measurements as medians, which one slow round cannot move.
package figures

import (
	"slices"
	"testing"
	"time"
)

// Figures holds each measurement's values by its name, which ends in its unit.
type Figures map[string][]float64

// Rounds runs a benchmark's rounds, and reports what they measured.
func Rounds(b *testing.B, round func(Figures)) {
	f := Figures{}
	for b.Loop() {
		round(f)
	}
	f.Report(b)
}

// Add records one value.
func (f Figures) Add(name string, value float64) { f[name] = append(f[name], value) }

// AddPair records the seconds of two sides, and their ratio.
func (f Figures) AddPair(ourName string, ours float64, theirName string, theirs float64) {
	f.Add(ourName+"-s", ours)
	f.Add(theirName+"-s", theirs)
	f.Add(ourName+"/"+theirName, ours/theirs)
}

// Report gives the medians in place of the time of a whole round, which means nothing.
func (f Figures) Report(b *testing.B) {
	for name, values := range f {
		slices.Sort(values)
		b.ReportMetric((values[(len(values)-1)/2]+values[len(values)/2])/2, name)
	}
	b.ReportMetric(0, "ns/op")
}

// Seconds times some work.
func Seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}
