package pipeline

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// promMetricLabel holds a metric type as PromQL spells it without quotes.
const promMetricLabel = "prometheus metric"

// promName spells a metric type as in pubsub_googleapis_com:subscription_num_undelivered_messages.
func promName(metric string) string {
	domain, rest, _ := strings.Cut(metric, "/")
	return strings.NewReplacer(".", "_", "/", "_").Replace(domain + ":" + rest)
}

const (
	promLabels   = `\{((?:[^}"]|` + quoted + `)*)\}`
	promGrouping = `by\([\w,]*\)`
)

var (
	promSelector = regexp.MustCompile(`(\w+_googleapis_com:\w+)(?:\s*` + promLabels + `)?|` + promLabels)
	promMatcher  = regexp.MustCompile(`(?:"?(\w+)"?\s*(=~|!~|!=|=)\s*)?(` + quoted + `)`)
	// These match a query with @ for its selector, and with no spaces.
	promAbove = regexp.MustCompile(`^(?:(?:(?:max|sum|avg)(?:` + promGrouping + `)?|(?:max|min|avg|last)_over_time)?\()*` +
		`@(?:\[\w+\])?(?:\)(?:` + promGrouping + `)?)*>=?([\d.e+]+)$`)
	promAbsent = regexp.MustCompile(`^absent(?:_over_time)?\(@(?:\[\w+\])?\)(?:==1)?$`)
)

// promLabelNames gives the name that a Monitoring filter has for a label, where it differs.
var promLabelNames = map[string]string{"": metricLabel, "__name__": metricLabel, "monitored_resource": "resource.type"}

// parsePromQL understands one selector that is compared with a number, perhaps after aggregation, or tested for absence.
func parsePromQL(query string) condition {
	unread := condition{text: query}
	c := condition{text: query, understood: true}
	shape := strings.Join(strings.Fields(promSelector.ReplaceAllString(query, "@")), "")
	if parts := promAbove.FindStringSubmatch(shape); parts != nil {
		limit, err := strconv.ParseFloat(parts[1], 64)
		if err != nil {
			return unread
		}
		c.above = &limit
	} else if promAbsent.MatchString(shape) {
		c.onAbsence, c.pooled = true, true
	} else {
		return unread
	}
	selector := promSelector.FindStringSubmatch(query)
	if selector == nil {
		return unread
	}
	labels := selector[2] + selector[3]
	if strings.Trim(promMatcher.ReplaceAllString(labels, ""), ", \t\r\n") != "" {
		return unread
	}
	if selector[1] != "" {
		c.addTerm(promMetricLabel, selector[1], false)
	}
	for _, parts := range promMatcher.FindAllStringSubmatch(labels, -1) {
		pattern, err := strconv.Unquote(parts[3])
		label := cmp.Or(promLabelNames[parts[1]], parts[1])
		if label == metricLabel && strings.Contains(pattern, "_googleapis_com:") {
			label = promMetricLabel
		}
		if !strings.HasSuffix(parts[2], "~") {
			pattern = regexp.QuoteMeta(pattern)
		}
		if err != nil || !c.addTerm(label, pattern, strings.HasPrefix(parts[2], "!")) {
			return unread
		}
	}
	return c
}
