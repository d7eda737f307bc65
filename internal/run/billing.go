package run

import "github.com/unreplay/unreplay/internal/engine"

// billing is the driver that keeps the job's bill, if either of its sources costs money.
func (j *Job) billing() (engine.Billing, bool) {
	billing, ok := j.driver().(engine.Billing)
	if other := j.knownOther(); !ok && other != nil {
		billing, ok = other.driver().(engine.Billing)
	}
	return billing, ok
}

func (j *Job) otherIsBilled() bool {
	other := j.knownOther()
	return other != nil && other.billed() != nil
}

// billed returns what the job has cost, or nil for a source that costs nothing.
func (j *Job) billed() *int64 {
	if billing, ok := j.billing(); ok {
		return new(billing.Billed())
	}
	return nil
}

// hiddenBills counts the jobs whose cost is not in billed.
func (j *Job) hiddenBills() int64 {
	if billing, ok := j.billing(); ok {
		return billing.HiddenBills()
	}
	return 0
}

// wholeBill is billed, or nil if that is not all.
func (j *Job) wholeBill() *int64 {
	if j.hiddenBills() > 0 {
		return nil
	}
	return j.billed()
}
