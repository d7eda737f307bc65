package pipeline

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// line is a sentence or two under a short label, for either view to lay out.
type line struct{ label, text string }

func (r Result) verdict() string {
	switch {
	case r.Status == audit.StatusFailed:
		return "FAILED"
	case len(r.Findings) > 0:
		return strings.ToUpper(string(r.Findings[0].Severity))
	}
	return "CLEAN"
}

func (r Result) title() string {
	switch {
	case r.Subscription != nil:
		return path.Base(r.Subscription.Name)
	case len(r.Jobs) > 0:
		return r.Jobs[0].Name
	}
	return r.Project
}

// headline counts the findings and the skipped checks, so that no findings does not read as all clear.
func (r Result) headline() string {
	var counts []string
	for _, severity := range []audit.Severity{audit.SeverityError, audit.SeverityWarning} {
		if n := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return f.Severity != severity })); n > 0 {
			counts = append(counts, words.Count(n, string(severity), string(severity)+"s"))
		}
	}
	text := cmp.Or(words.List(counts, 2), "no findings")
	checks := map[string]bool{}
	for _, skip := range r.Skipped {
		checks[skip.Check] = true
	}
	if len(checks) > 0 {
		text += ", with " + words.Count(len(checks), "check", "checks") + " skipped"
	}
	if r.Status == audit.StatusFailed {
		return "not everything could be read. The rest gives " + text + "."
	}
	return text + "."
}

func basisOf(basis Basis) string {
	return map[Basis]string{basisDefault: " (by default)", basisStated: " (as stated)"}[basis]
}

func (r Result) settings() (lines []line) {
	if s := r.Subscription; s != nil {
		names := map[Delivery]string{deliveryBigQuery: "BigQuery", deliveryBigtable: "Bigtable", deliveryCloudStorage: "Cloud Storage"}
		kind := cmp.Or(names[s.Delivery], string(s.Delivery))
		source := fmt.Sprintf("%s, a %s subscription of the topic %s", path.Base(s.Name), kind, path.Base(s.Topic))
		if s.Table != "" {
			source += ", into " + s.Table
		}
		lines = append(lines, line{"Source", source + "."}, line{"Kept", s.kept()}, line{"Replay", s.replay()})
	}
	if p := r.History; p != nil && p.showsStalls {
		lines = append(lines, line{"Stalls", p.stalls(r.Subscription)})
	}
	for _, job := range r.Jobs {
		lines = append(lines, line{"Job", job.summary()})
		if job.MinWorkers.Value != nil {
			lines = append(lines, line{"Workers", job.workers()})
		}
	}
	for _, alert := range r.Alerts {
		if alert.Cover == covered {
			subject := map[string]string{needBacklog: "The backlog", needJob: "A stop"}[alert.Need]
			policies := words.List(alert.policiesWith(covered), 3)
			lines = append(lines, line{"Alert", fmt.Sprintf("%s of %s is watched by %s.", subject, alert.Subject, policies)})
		}
	}
	return lines
}

func (s *Subscription) kept() string {
	text := "Messages can wait " + words.Period(s.Retention.duration())
	if s.TopicRetention == s.Retention {
		text += ", by the topic's retention"
	}
	if s.Expiry == nil {
		return text + ". The subscription never expires."
	}
	return fmt.Sprintf("%s. The subscription expires if idle for %s.", text, words.Period(s.Expiry.duration()))
}

func (s *Subscription) replay() string {
	switch {
	case s.TopicRetention > 0:
		return "The topic keeps acknowledged messages, so a seek can replay them."
	case s.RetainAcked:
		return "Acknowledged messages are kept, so a seek can replay them."
	}
	return "Acknowledged messages are not kept, but a snapshot can replay them."
}

func (p *Past) stalls(s *Subscription) string {
	period := fmt.Sprintf("%s to %s", audit.DateOf(p.From.UTC()), audit.DateOf(p.To.UTC()))
	if p.LongestStall == nil {
		return "None in the readings from " + period + "."
	}
	length := lengthOf(p.LongestStall)
	text := fmt.Sprintf("The longest lasted %s from %s", words.Duration(length), clock(p.LongestStall.From))
	if s != nil {
		text += fmt.Sprintf(", which is %s of the retention", words.Percent(length, s.Retention.duration()))
	}
	return text + ". The readings run from " + period + "."
}

func (j Job) summary() string {
	text := fmt.Sprintf("%s is %s in %s", j.Name, j.State, j.Region)
	if j.Batch {
		return text + ", a batch job."
	}
	if mode := j.StreamingMode; mode.Value != nil {
		text += ", in " + strings.ReplaceAll(string(*mode.Value), "_", "-") + " mode" + basisOf(mode.Basis)
	}
	if engine := j.StreamingEngine.Value; engine != nil {
		text += map[bool]string{true: ", with", false: ", without"}[*engine] + " Streaming Engine"
	}
	return text + "."
}

func (j Job) workers() string {
	text := fmt.Sprintf("At least %d%s", *j.MinWorkers.Value, basisOf(j.MinWorkers.Basis))
	if most := j.MaxWorkers.Value; most != nil {
		text += fmt.Sprintf(", at most %d", *most)
	}
	return text + ". A floor prevents no stall or replay."
}

// skips says each reason once, with all the checks that it stopped.
func (r Result) skips() []string {
	var reasons []string
	checks := map[string][]string{}
	for _, skip := range r.Skipped {
		if checks[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		checks[skip.Reason] = append(checks[skip.Reason], words.Spaced(skip.Check))
	}
	for i, reason := range reasons {
		reasons[i] = words.Capital(words.List(checks[reason], len(r.Skipped))) + ": " + reason + "."
	}
	return reasons
}

func (r Result) notes() []string {
	if r.Subscription == nil && len(r.Jobs) == 0 {
		return r.Notes
	}
	return append(slices.Clone(r.Notes), "These are today's settings. They may have differed during an incident.")
}
