package term

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/unreplay/unreplay/internal/words"
)

// Progress shows the current step of long work: as one updating line on a terminal, and as a line
// a step elsewhere. Work that ends within the delay shows nothing.
type Progress struct {
	out     io.Writer
	updates bool
	start   time.Time
	delay   time.Duration

	stop, stopped chan struct{}
	once          sync.Once

	mutex       sync.Mutex
	step, shown string
}

// StartProgress begins showing progress on out. The caller must call Stop before printing anything else.
func StartProgress(out io.Writer) *Progress {
	p := &Progress{out: out, start: time.Now(), delay: 2 * time.Second, stop: make(chan struct{}), stopped: make(chan struct{})}
	if p.updates = IsTerminal(out) && obeysEscapes(); p.updates {
		p.delay = 400 * time.Millisecond
	}
	go p.run()
	return p
}

// Step names the work that is starting.
func (p *Progress) Step(step string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.step = words.Plain(step)
}

// Stop clears the line. It may be called more than once.
func (p *Progress) Stop() {
	p.once.Do(func() { close(p.stop) })
	<-p.stopped
}

const clearLine = "\r\x1b[K"

func (p *Progress) run() {
	defer close(p.stopped)
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-p.stop:
			if p.updates && p.shown != "" {
				fmt.Fprint(p.out, clearLine)
			}
			return
		case <-ticker.C:
			p.show(time.Since(p.start))
		}
	}
}

func (p *Progress) show(elapsed time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case elapsed < p.delay || p.step == "":
		return
	case p.updates:
		// A line that wrapped could not be cleared.
		fmt.Fprintf(p.out, "%s%3.0fs  %.70s", clearLine, elapsed.Seconds(), p.step)
	case p.step != p.shown:
		fmt.Fprintf(p.out, "%3.0fs  %s\n", elapsed.Seconds(), p.step)
	}
	p.shown = p.step
}
