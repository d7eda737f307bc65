package chart

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// tick is a mark at the start of a span, with a label in its middle.
type tick struct {
	span
	label string
}

// timeTicks marks hours, days, months or years, whichever fit.
func (c *Chart) timeTicks() []tick {
	var ticks []tick
	mark := func(at time.Time, layout string) {
		if axis := c.axis(); at.Unix() >= axis.start && at.Unix() < axis.end {
			ticks = append(ticks, tick{span{at.Unix(), at.Unix()}, at.Format(layout)})
		}
	}
	first, days := c.from.Start(c.zone), int(c.to-c.from)+1
	switch {
	case days == 1 && len(c.series) > 0:
		for hour := 0; hour < 24; hour += 3 * wide.mostTicks / c.mostTicks {
			mark(time.Date(first.Year(), first.Month(), first.Day(), hour, 0, 0, 0, c.zone), "15:04")
		}
	case days <= 14*c.mostTicks:
		step := c.leastStep(days, 1, 2, 7, 14)
		for day := c.from; day <= c.to; day += audit.Date(step) {
			ticks = append(ticks, tick{c.days(day, day), day.Start(time.UTC).Format("Jan 2")})
		}
	default:
		step := c.leastStep(days/30+1, 1, 2, 3, 6, 12, 24, 60, 120, 600, 1200, 12000)
		layout := "Jan 2006"
		if step >= 12 {
			layout = "2006"
		}
		for month := 12 * first.Year() / step * step; month < 12*(c.to.Start(time.UTC).Year()+1); month += step {
			mark(time.Date(month/12, time.Month(month%12+1), 1, 0, 0, 0, 0, c.zone), layout)
		}
	}
	return ticks
}

func (c *Chart) leastStep(length int, steps ...int) int {
	for _, step := range steps {
		if length <= step*c.mostTicks {
			return step
		}
	}
	return steps[len(steps)-1]
}

// valueTicks returns round, whole values from 0 to most or beyond, in at most that many steps.
func valueTicks(most float64, steps int) []float64 {
	step := 1.0
	for i := 0; most/step > float64(steps); i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	ticks := []float64{0}
	for i := range max(1, int(math.Ceil(most/step))) {
		ticks = append(ticks, float64(i+1)*step)
	}
	return ticks
}

func valueLabel(value float64) string {
	if value < 1e8 {
		return words.Number(int64(value))
	}
	scaled, prefix := humanize.ComputeSI(value)
	return fmt.Sprintf("%.3g%s", scaled, prefix)
}
