package layout

import (
	"regexp"
	"slices"
)

// term is a word of ours, or of the trade, that a manager need not know.
type term struct {
	name, meaning string
	use           *regexp.Regexp
}

// ExplainTerms has the rest of the page explain each term once, right after the first block that uses it.
func (p *Page) ExplainTerms() {
	for _, t := range glossary {
		// A term inside a name or a path, such as plan.json or --key, is not a use of it.
		use := regexp.MustCompile(`(?i)(?:^|[\s(])(?:` + t.spellings + `)(?:$|[\s,;:)']|\.(?:$|\s))`)
		p.unexplained = append(p.unexplained, term{t.name, t.meaning, use})
	}
}

// firstUses returns the unexplained terms of some prose, and those that their meanings use.
func (p *Page) firstUses(prose string) (used definitions) {
	for {
		i := slices.IndexFunc(p.unexplained, func(t term) bool { return t.use.MatchString(prose) })
		if i < 0 {
			return used
		}
		used = append(used, p.unexplained[i])
		prose += "\n" + p.unexplained[i].meaning
		p.unexplained = slices.Delete(p.unexplained, i, i+1)
	}
}

var glossary = []struct{ name, spellings, meaning string }{
	{"Copy", `cop(?:y|ies)`, "an extra row that repeats an earlier one, with the same id and the same content."},
	{"Key", `keys?`, "the column or columns that hold an event's id."},
	{"Keyless", `keyless`, "with no id, so that it cannot be compared."},
	{"Payload", `payloads?`, "a row's content, apart from what the loader adds, such as the time of loading."},
	{"Conflict", `conflict(?:s|ing)?`, "one id on rows whose content differs. It may be a correction, or two events."},
	{"Finding", `findings?`, "something that an audit found and that needs attention."},
	{"Accepted", `accepted`, "known, and allowed by the table's settings."},
	{"Confidence", `confidence`, "how sure a scan is that it chose the right id."},
	{"Change stream", `change stream`, "a table in which one row adds a record and another takes it back."},
	{"Revision", `revisions?`, "a row that replaces an earlier one with the same id, by design."},
	{"Baseline", `baseline|of expected`, "the rows that a day is expected to have."},
	{"Stall", `stall(?:s|ed)?`, "a time in which the pipeline that loads the table made no progress."},
	{"Seek", `seeks?`, "a request to deliver old messages again."},
	{"Overlap", `overlap`, "two loading jobs that run at once."},
	{"Chronic", `chronic|trickle`, "a few extra rows on most days, with no single incident."},
	{"Match", `(?:strong|weak) match`, "strong if both the times and the numbers agree with the extra rows, and weak if only the times do."},
	{"Backlog", `backlog`, "the messages that wait to be loaded."},
	{"Workers", `workers?`, "the machines that run the loading job."},
	{"Retention", `retention`, "how long a waiting message is kept before it is dropped."},
	{"Idempotent", `idempotent`, "safe to run twice, as the second run adds nothing."},
	{"Downstream", `downstream`, "whatever is built from this table, such as totals, dashboards and exports."},
	{"Materialized view", `materialized views?`, "a query's stored result, which stays as it was until it is refreshed."},
	{"dbt model", `dbt models?`, "a table or a view that the tool dbt builds from others."},
	{"dbt snapshot", `dbt snapshots?`, "a record of how rows changed, which cannot be built again."},
	{"dbt exposure", `dbt exposures?`, "a dashboard or another use of the data that the dbt project lists."},
	{"Plan", `plans?`, "a file that says exactly which rows a repair removes. Nothing changes until it is applied."},
	{"Quarantine", `quarantine`, "where a repair keeps the rows that it removes, so that it can be undone."},
	{"Proof", `every proof|proof\nholds`, "a check that a repair runs on the data before its change takes effect."},
}
