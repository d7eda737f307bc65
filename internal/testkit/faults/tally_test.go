//go:build unix && heavy

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
)

// tally is how the trials ended, by engine and scenario.
type tally struct {
	mutex sync.Mutex
	lines map[heading]*line
}

type heading struct {
	engine   engine
	scenario *scenario
}

type line struct {
	trials, runs int
	endings      map[ending]int
	struck       map[place]bool
}

func (y *tally) add(trialCase trialCase, endings []ending, struck []place) {
	y.mutex.Lock()
	defer y.mutex.Unlock()
	if y.lines == nil {
		y.lines = map[heading]*line{}
	}
	key := heading{trialCase.engine, trialCase.scenario}
	if y.lines[key] == nil {
		y.lines[key] = &line{endings: map[ending]int{}, struck: map[place]bool{}}
	}
	l := y.lines[key]
	l.trials++
	l.runs += len(endings)
	for _, end := range endings {
		l.endings[end]++
	}
	for _, place := range struck {
		l.struck[place] = true
	}
}

func (y *tally) table() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "engine\tscenario\ttrials\thow their applies and undos ended")
	trials, runs := 0, 0
	for _, engine := range everyEngine {
		for _, s := range scenarios {
			l := y.lines[heading{engine, s}]
			if l == nil {
				continue
			}
			var endings []string
			for _, end := range slices.Sorted(maps.Keys(l.endings)) {
				endings = append(endings, fmt.Sprint(l.endings[end], " ", end))
			}
			fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", engine, s.name, l.trials, strings.Join(endings, ", "))
			trials, runs = trials+l.trials, runs+l.runs
		}
	}
	fmt.Fprintf(w, "all\t\t%d\t%d in all\n", trials, runs)
	_ = w.Flush() // It writes to memory.
	return text.String()
}

// checkFaultsStoppedRuns fails a suite whose faults do nothing.
func (y *tally) checkFaultsStoppedRuns(t *testing.T) {
	// enough is how many faults that are left to chance cannot all miss.
	const enough = 20
	landed := map[engine]bool{}
	for key, l := range y.lines {
		stopped := l.endings[rolledBack] + l.endings[cutOff]
		landed[key.engine] = landed[key.engine] || stopped > 0
		if key.scenario.byChance && l.runs >= enough && stopped == 0 {
			t.Errorf("%s: %s never stopped one of %d runs", key.engine, key.scenario.name, l.runs)
		}
	}
	for _, engine := range everyEngine {
		if !landed[engine] {
			t.Errorf("no fault stopped a run on %s", engine)
		}
	}
}

// checkEveryStep fails a full run that left out a step, as it will once the steps outgrow it.
func (y *tally) checkEveryStep(t *testing.T, clean rehearsal) {
	for _, s := range scenarios {
		var missed []place
		for _, phase := range s.everyStepIn {
			for _, stage := range s.stages {
				for step := range clean.scripts[stage] {
					if at, l := (place{stage, point{step, phase}}), y.lines[heading{postgres, s}]; l == nil || !l.struck[at] {
						missed = append(missed, at)
					}
				}
			}
		}
		if len(missed) > 0 {
			t.Errorf("%s never struck at %v", s.name, missed)
		}
	}
}
