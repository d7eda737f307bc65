package pipeline

import (
	"fmt"
	"slices"
)

// Guarantee is how often a message that enters a boundary comes out of it.
type Guarantee string

const (
	exactlyOnce      Guarantee = "exactly_once"
	atLeastOnce      Guarantee = "at_least_once"
	guaranteeUnknown Guarantee = "unknown"
	notApplicable    Guarantee = "not_applicable"
)

// Boundary is one hand-over on a message's way. Its guarantee says nothing of copies that were made before it.
type Boundary struct {
	Name      string    `json:"name"`
	Guarantee Guarantee `json:"guarantee"`
	Basis     Basis     `json:"basis"`
	Detail    string    `json:"detail"`
}

// boundaryNames are the boundaries in order, for scripts and for readers.
var boundaryNames = [...]struct{ code, title string }{
	{"publisher_to_topic", "Publisher to topic"},
	{"subscription_to_job", "Subscription to job"},
	{"inside_job", "Inside the job"},
	{"job_to_table", "Job to table"},
	{"external_calls", "Calls to outside services"},
}

func promise(guarantee Guarantee, basis Basis, detail string) Boundary {
	return Boundary{Guarantee: guarantee, Basis: basis, Detail: detail}
}

func noPromise(detail string) Boundary { return promise(guaranteeUnknown, basisUnknown, detail) }

func (a *auditor) boundaries() []Boundary {
	all := []Boundary{a.publishing(), a.delivery(), a.processing(), a.writing(), a.calling()}
	if s := a.Subscription; s.feedsNoJob() && len(a.Names.Jobs) == 0 {
		noJob := promise(notApplicable, basisRead, "There is no job.")
		export := promise(atLeastOnce, basisRead,
			"Pub/Sub writes to the destination itself, and exactly-once delivery is only for pull subscriptions.")
		all = []Boundary{promise(atLeastOnce, basisDefault, publishRetries), noJob, noJob, export, noJob}
		if s.Delivery == deliveryPush {
			all[1] = promise(atLeastOnce, basisRead, "Pub/Sub pushes a message again unless it is answered in time.")
			all[2] = noPromise("That is up to the service that is pushed to.")
			all[3], all[4] = all[2], all[2]
		}
	}
	for i := range all {
		all[i].Name = boundaryNames[i].code
	}
	return all
}

const publishRetries = "A publish that is retried or repeated gets a new message id."

// mode is the weakest streaming mode of the subscription's jobs.
func (a *auditor) mode() Fact[Guarantee] {
	jobs := a.readers()
	if len(jobs) == 0 {
		jobs = a.ownJobs()
	}
	if i := slices.IndexFunc(jobs, func(job Job) bool { return is(job.StreamingMode, atLeastOnce) }); i >= 0 {
		return jobs[i].StreamingMode
	}
	if len(jobs) == 0 || slices.ContainsFunc(jobs, func(job Job) bool { return job.Batch || job.StreamingMode.Value == nil }) {
		return unknown[Guarantee]()
	}
	return jobs[0].StreamingMode
}

func (a *auditor) publishing() Boundary {
	detail := " The job drops it only if it has an id attribute; state that with --id-attribute."
	switch id := a.Stated.IDAttribute; {
	case id == NoIDAttribute:
		detail = " With no id attribute (as stated), the job keeps it."
	case is(a.mode(), atLeastOnce):
		detail = " In at-least-once mode, do not count on an id attribute to drop it."
	case id != "":
		detail = fmt.Sprintf(" The job drops it by the attribute %s (as stated), but only within 10 minutes of the first.", id)
	}
	return promise(atLeastOnce, basisDefault, publishRetries+detail)
}

func (a *auditor) delivery() Boundary {
	switch mode := a.mode(); {
	case a.hasTwoReaders():
		return promise(atLeastOnce, basisRead, "More than one job reads it, and none knows what another was sent.")
	case mode.Value == nil:
		return noPromise("Pub/Sub can deliver a message again, and no streaming job was read to see whether that is dropped.")
	case *mode.Value == atLeastOnce:
		return promise(atLeastOnce, mode.Basis, "In at-least-once mode the job keeps what Pub/Sub delivers again.")
	default:
		return promise(exactlyOnce, mode.Basis, "The job drops redeliveries. "+
			"A seek, a second job or a fresh job can still bring a message twice.")
	}
}

func (a *auditor) processing() Boundary {
	switch mode := a.mode(); {
	case mode.Value == nil:
		return noPromise("No streaming job was read.")
	case *mode.Value == atLeastOnce:
		return promise(atLeastOnce, mode.Basis, "The results of retried work are kept, so counts and sums can be too high.")
	default:
		return promise(exactlyOnce, mode.Basis, "Work may be retried, but its results are committed once.")
	}
}

func (a *auditor) writing() Boundary {
	switch method := a.Stated.WriteMethod; {
	case method == "":
		return noPromise("It depends on the write method. STREAMING_INSERTS, the default, can write a row twice.")
	case method == streamingInserts:
		return promise(atLeastOnce, basisStated, "STREAMING_INSERTS drops a retried row only as a best effort.")
	case method == storageAPIAtLeastOnce:
		return promise(atLeastOnce, basisStated, "STORAGE_API_AT_LEAST_ONCE keeps every retried row.")
	case method == fileLoads && is(a.mode(), atLeastOnce):
		return noPromise("FILE_LOADS was stated, but at-least-once mode does not allow it. Check --write-method.")
	default:
		return promise(exactlyOnce, basisStated, string(method)+" writes each element once. "+
			"It knows no key, so a copy made earlier becomes a second row.")
	}
}

func (a *auditor) calling() Boundary {
	switch a.Stated.ExternalCalls {
	case CallsNone:
		return promise(notApplicable, basisStated, "The job makes none.")
	case CallsIdempotent:
		return promise(atLeastOnce, basisStated, "A call can run twice, and is safe to repeat.")
	case CallsUnguarded:
		return promise(atLeastOnce, basisStated, "A call can run twice, even where its row is written once.")
	}
	return promise(atLeastOnce, basisDefault, "Any that the job makes can run twice, even where its row is written once.")
}
