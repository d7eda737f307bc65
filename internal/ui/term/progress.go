package term

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// Progress shows the current step of long work: as one updating line on a terminal, and as a line
// a step elsewhere. Work that ends soon shows nothing.
type Progress struct {
	step    atomic.Value
	stop    context.CancelFunc
	running sync.WaitGroup
}

// StartProgress begins showing progress on out. The caller must call Stop before printing anything else.
func StartProgress(out io.Writer) *Progress {
	ctx, stop := context.WithCancel(context.Background())
	p := &Progress{stop: stop}
	p.running.Go(func() { p.show(ctx, out) })
	return p
}

// Step names the work that is starting.
func (p *Progress) Step(step string) { p.step.Store(words.Plain(step)) }

// Stop clears the line. It may be called more than once.
func (p *Progress) Stop() {
	p.stop()
	p.running.Wait()
}

const clearLine = "\r\x1b[K"

func (p *Progress) show(ctx context.Context, out io.Writer) {
	start := time.Now()
	inPlace := IsTerminal(out) && obeysEscapes()
	delay := 2 * time.Second
	if inPlace {
		delay = 400 * time.Millisecond
	}
	shown := ""
	for {
		select {
		case <-ctx.Done():
			if inPlace && shown != "" {
				fmt.Fprint(out, clearLine)
			}
			return
		case <-time.After(200 * time.Millisecond):
		}
		step, _ := p.step.Load().(string)
		switch elapsed := time.Since(start); {
		case elapsed < delay || step == "":
			continue
		case inPlace:
			// A line that wrapped could not be cleared.
			fmt.Fprintf(out, "%s%3.0fs  %.70s", clearLine, elapsed.Seconds(), step)
		case step != shown:
			fmt.Fprintf(out, "%3.0fs  %s\n", elapsed.Seconds(), step)
		}
		shown = step
	}
}
