package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/internal/ui/words"
)

const eachJobWrites = "Each drops only the repeats that it has seen itself, so a message that both are sent is written twice."

// checkReaders wants one job on the subscription: not none, not two, and not one that reads something else.
func (a *auditor) checkReaders() {
	readers := a.readers()
	for _, job := range a.Jobs {
		switch {
		case a.readsAnother(job):
			a.addWarning("job_reads_elsewhere",
				fmt.Sprintf("The job %s names %s, and not %s.", job.Name, words.List(job.Subscriptions, 3), a.Names.Subscription),
				"Check the two names, or leave out --subscription to audit what the job reads.")
		case job.Batch || job.State == stateRunning || slices.ContainsFunc(readers, func(other Job) bool { return other.Name == job.Name }):
		case len(readers) > 0:
			a.addWarning("job_not_running", fmt.Sprintf("The job %s is %s, and %s is running.", job.Name, job.State, readers[0].Name),
				"If that replaced it, give its name to --job and to your alerts.")
		default:
			a.addError("job_not_running",
				fmt.Sprintf("The job %s is %s, so it takes no messages. They wait, and are lost when they pass the retention.", job.Name, job.State),
				"Get it running, and do not seek or republish: the backlog is delivered by itself. To see what became of it:",
				a.onJob("describe", job)...)
		}
	}
	if a.Names.Subscription != "" && len(readers) > 1 {
		var names []string
		for _, job := range readers {
			names = append(names, fmt.Sprintf("%s (%s)", job.Name, job.Region))
		}
		// A job that was not named is the likelier stray, and of two alike, the older.
		stray := slices.MinFunc(readers, func(x, y Job) int { return cmp.Compare(x.created, y.created) })
		if i := slices.IndexFunc(readers, func(job Job) bool { return !job.Named }); i >= 0 && readers[0].Named {
			stray = readers[i]
		}
		a.addError("two_jobs", fmt.Sprintf("%d jobs are running on the subscription: %s. %s", len(readers), words.List(names, 5), eachJobWrites),
			fmt.Sprintf("Give each its own subscription, or keep one. Drain the rest, as cancelling can lose rows. If %s is the one to go:",
				stray.Name), a.onJob("drain", stray)...)
	} else if a.hasUnlistedReader() {
		a.addError("two_jobs", "The history shows two jobs or more on the subscription now. "+eachJobWrites,
			"Give each its own subscription, or keep one and drain the rest, as cancelling can lose rows. "+
				"The other may be in another project. To list this one's:",
			"gcloud", "dataflow", "jobs", "list", "--project="+a.Names.Project, "--status=active")
	}
}

// hasUnlistedReader reports whether the history counts a second job now, where the list of jobs cannot account for it.
func (a *auditor) hasUnlistedReader() bool {
	return len(a.Jobs) < 2 && slices.ContainsFunc(a.past.Overlaps, a.isCurrent)
}

func (a *auditor) hasTwoReaders() bool {
	return (a.Names.Subscription != "" && len(a.readers()) > 1) || a.hasUnlistedReader()
}

func (a *auditor) checkJobs() {
	for _, job := range a.ownJobs() {
		if job.Batch {
			a.skip(checkJob, job.Name+" is a batch job, which has no streaming mode or worker floor; check --job")
		}
		if is(job.StreamingMode, atLeastOnce) {
			a.addWarning("at_least_once_mode",
				fmt.Sprintf("The job %s runs in at-least-once mode, so it keeps redeliveries and retried work: "+
					"usually under 1%% of rows, and more when workers fail.", job.Name),
				"Unless the table's readers drop copies, drain the job and launch it again without streaming_mode_at_least_once.")
		}
		if job.IgnoredMinWorkers != nil {
			a.ignoredFloor(job)
		}
	}
}

func (a *auditor) ignoredFloor(job Job) {
	floor := *job.MinWorkers.Value
	wanted := *job.IgnoredMinWorkers
	if most := job.MaxWorkers.Value; most != nil {
		wanted = min(wanted, *most)
	}
	advice := fmt.Sprintf("Launch the job with --experiments=min_num_workers=%d instead.", wanted)
	var args []string
	if wanted <= floor {
		advice = "Remove the option. The job never scales below its default floor."
	} else if is(job.StreamingEngine, true) && job.State == stateRunning {
		advice += " To set it on the running job:"
		args = a.onJob("update-options", job, fmt.Sprintf("--min-num-workers=%d", wanted))
	}
	a.addWarning("worker_floor_ignored",
		fmt.Sprintf("The job %s has the option min_num_workers=%d, which Beam does not define, so count on the default floor of %d. "+
			"No floor prevents a stall or a replay.", job.Name, *job.IgnoredMinWorkers, floor), advice, args...)
}

// checkStated judges what the user said of the job's code, and a BigQuery subscription, which has none.
func (a *auditor) checkStated() {
	if s := a.Subscription; s.feedsNoJob() && len(a.Names.Jobs) == 0 {
		if s.Delivery == deliveryBigQuery {
			a.addWarning("write_at_least_once", "A BigQuery subscription writes at least once, and has no setting for exactly once.",
				"Drop copies by key when you read the table, or look for them every day:", "unreplay", "audit", "bq://"+s.Table, "--last", "7d")
		}
		if a.Stated != (Stated{}) {
			a.Notes = append(a.Notes, "What you stated is about a job, and this subscription feeds none.")
		}
		return
	}
	switch method := a.Stated.WriteMethod; method {
	case "":
		a.skip(checkWriteMethod, "no API shows it; state it with --write-method")
	case streamingInserts, storageAPIAtLeastOnce:
		a.addWarning("write_at_least_once", fmt.Sprintf("The job writes with %s (as stated), so a retried write can add a row twice.", method),
			"Write with STORAGE_WRITE_API, and in Python leave use_at_least_once false. "+
				"That ends copies from retries, but not from a seek or a republish.")
	}
	if a.Stated.IDAttribute == NoIDAttribute {
		a.addWarning("no_id_attribute", "The job has no id attribute (as stated), so a publisher's retry becomes a second row.",
			"Publish the event's id as a message attribute, and name it in id_label (Python) or withIdAttribute (Java). "+
				"That drops copies published within 10 minutes.")
	}
	if a.Stated.ExternalCalls == CallsUnguarded {
		a.addWarning("external_calls_repeat",
			"The job calls outside services with no guard (as stated). A call can run twice even where its row is written once.",
			"Send the event's id as an idempotency key, or make each call safe to repeat.")
	}
}

// onJob is a gcloud command on a job, which always takes its id and not its name.
func (a *auditor) onJob(verb string, job Job, flags ...string) []string {
	args := []string{"gcloud", "dataflow", "jobs", verb, job.ID, "--project=" + a.Names.Project, "--region=" + job.Region}
	return append(args, flags...)
}
