package demo

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"time"
)

// history is a reading a minute, from three days before the stall to two days after it.
func history(peak int64) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	text := []byte("time,backlog,backlog_age_seconds,workers\n")
	for at := stallStart.Truncate(24*time.Hour).AddDate(0, 0, -3); at.Before(drained.AddDate(0, 0, 2)); at = at.Add(time.Minute) {
		backlog := float64(peak) * 0.0001 * random.Float64()
		age := 1 + 4*random.Float64()
		workers := 4
		switch stalled := stallEnd.Sub(stallStart).Seconds(); {
		case at.Before(stallStart) || at.After(drained):
		case at.Before(stallEnd):
			workers = 0
			age = at.Sub(stallStart).Seconds()
			backlog = float64(peak) * age / stalled
		default:
			left := drained.Sub(at).Seconds() / drained.Sub(stallEnd).Seconds()
			backlog = float64(peak) * left
			age = stalled * left
		}
		text = fmt.Appendf(text, "%s,%.0f,%.0f,%d\n", at.Format(time.RFC3339), backlog, age, workers)
	}
	return text
}

// isOurHistory reports whether the file is exactly what history gives at some scale.
func isOurHistory(path string) bool {
	text, err := os.ReadFile(path)
	match := regexp.MustCompile(stallEnd.Format(time.RFC3339) + `,(\d+),`).FindSubmatch(text)
	if err != nil || match == nil {
		return false
	}
	peak, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return bytes.Equal(text, history(peak))
}
