package cmd

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/words"
)

// choice is a flag with a fixed list of values.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

// choiceFlag adds a flag whose default is the first of allowed.
func choiceFlag[T ~string](command *cobra.Command, value *T, name, usage string, allowed ...T) {
	choiceFlagIn(command, command.Flags(), value, name, usage, allowed...)
}

func choiceFlagIn[T ~string](command *cobra.Command, flags *pflag.FlagSet, value *T, name, usage string, allowed ...T) {
	*value = allowed[0]
	c := choice[T]{value, allowed}
	flags.Var(c, name, usage+": "+strings.Join(c.names(), ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.names(), cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

func (c choice[T]) names() []string {
	names := make([]string, len(c.allowed))
	for i, value := range c.allowed {
		names[i] = string(value)
	}
	return names
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "WORD" }
func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, T(text)) {
		return fmt.Errorf("use one of %s", strings.Join(c.names(), ", "))
	}
	*c.value = T(text)
	return nil
}

// day is a flag that holds a date, or nil.
type day struct{ date *audit.Date }

func (d *day) Type() string { return "DAY" }
func (d *day) String() string {
	if d.date == nil {
		return ""
	}
	return d.date.String()
}

func (d *day) Set(text string) error {
	d.date = new(audit.Date)
	return d.date.UnmarshalText([]byte(text))
}

// period is a flag written FROM..TO.
type period struct{ from, to day }

func (p *period) Type() string   { return "FROM..TO" }
func (p *period) String() string { return strings.Trim(p.from.String()+".."+p.to.String(), ".") }
func (p *period) Set(text string) error {
	from, to, ok := strings.Cut(text, "..")
	if !ok {
		return errors.New("write two days, like 2026-08-01..2026-08-31")
	}
	if err := p.from.Set(from); err != nil {
		return err
	}
	if err := p.to.Set(to); err != nil {
		return err
	}
	if *p.from.date > *p.to.date {
		return errors.New("its first day is after its last")
	}
	return nil
}

// longestRange bounds the days that an audit lists.
const longestRange = 100 * 366

// dayCount is a flag written like 30d or 4w.
type dayCount int

func (c *dayCount) Type() string { return "DAYS" }
func (c *dayCount) String() string {
	if *c == 0 {
		return ""
	}
	return fmt.Sprintf("%dd", *c)
}

func (c *dayCount) Set(text string) error {
	digits, unit := strings.TrimSuffix(text, "d"), 1
	if weeks, ok := strings.CutSuffix(text, "w"); ok {
		digits, unit = weeks, 7
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || n > longestRange/unit {
		return errors.New("write whole days or weeks, like 30d or 4w, up to 100 years")
	}
	*c = dayCount(n * unit)
	return nil
}

// byteSize is a flag written like 4GiB. It is 0 until it is given.
type byteSize struct {
	bytes, least int64
	// text is the size as it was given.
	text string
}

func (b *byteSize) Type() string   { return "SIZE" }
func (b *byteSize) String() string { return b.text }
func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if least := max(1, b.least); err != nil || n > math.MaxInt64 || int64(n) < least {
		return fmt.Errorf("write a size of %s or more, like 4GiB", words.Bytes(least))
	}
	b.bytes, b.text = int64(n), text
	return nil
}

// length is a flag that holds a time of more than nothing, in days too.
type length time.Duration

func (l *length) Type() string { return "TIME" }
func (l *length) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (l *length) Set(text string) error {
	var days dayCount
	d, err := time.ParseDuration(text)
	if err != nil && strings.HasSuffix(text, "d") && days.Set(text) == nil {
		d = time.Duration(days) * 24 * time.Hour
	}
	if *l = length(d); d <= 0 {
		return errors.New("write it like 7d, 36h or 600s")
	}
	return nil
}

// allowance is a length that may be nothing. It then holds a nanosecond, so that 0 still means that it was not given.
type allowance struct{ length }

func (a *allowance) Set(text string) error {
	if d, err := time.ParseDuration(text); err == nil && d == 0 {
		text = "1ns"
	}
	return a.length.Set(text)
}

// parseSince reads a time, or how long ago it was.
func parseSince(text string, now time.Time) (time.Time, error) {
	var days dayCount
	if since, ok := history.ParseTime(text, now.Location()); ok {
		return since, nil
	} else if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	} else if days.Set(text) == nil {
		return now.AddDate(0, 0, -int(days)), nil
	}
	return now, fault.Inputf("--changed-since %q is not a time like 2026-09-08T06:00:00Z, or an age like 36h or 2d", text)
}

// Offsets and abbreviations are left out: engines disagree on their sign, and on their summer time.
var zoneName = regexp.MustCompile(`^(Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Canada)/[\w/+-]+$`)

func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(strings.TrimPrefix(name, "Etc/"), "UTC") {
		return time.UTC, nil
	}
	if zone, err := time.LoadLocation(name); err == nil && zoneName.MatchString(name) {
		return zone, nil
	}
	return nil, fault.Inputf("--tz %q is not known; use UTC or an Area/City name such as America/New_York", name)
}
