package loader

import "regexp"

var (
	timeName = regexp.MustCompile(`(^|[_ ])(time|timestamp|tstamp|ts|date|datetime|day|at)$|(time|date|stamp)$|^(date|time)[_ ]`)
	idName   = regexp.MustCompile(`(^|[_ .])(id|uuid|guid|key|no|number|ref|reference)$`)
	// camelID matches eventId, and not paid.
	camelID = regexp.MustCompile(`[a-z](I[dD]|No|Nr|Number|Key|Ref)$`)
	// eventIDName matches a column, or the last member of a path.
	eventIDName  = regexp.MustCompile(`(^|\.)(event|message|insert)[_ ]?(id|uuid)$`)
	revisionName = regexp.MustCompile(`version|revision|pane|(^|[_ ])(rev|ver|seq|sequence)([_ ]|$)`)
	updateName   = regexp.MustCompile(`^_*((last_?)?(updated|modified|changed)(_?(at|on|time|ts))?)$`)
	// ownerName matches ids that many events share.
	ownerName = regexp.MustCompile(`user|session|customer|account|tenant|device|anonymous|visitor|client|product`)
)

// IsTimeName reports a name that a time would have.
func IsTimeName(name string) bool { return timeName.MatchString(fold(name)) }

// IsIDName reports a name that any id might have.
func IsIDName(name string) bool { return idName.MatchString(fold(name)) || camelID.MatchString(name) }

// IsEventIDName reports a name that an event's own id might have.
func IsEventIDName(name string) bool {
	return IsIDName(name) && !ownerName.MatchString(fold(name))
}

// IsRevisionName reports a name that the number of a version would have.
func IsRevisionName(name string) bool { return revisionName.MatchString(fold(name)) }

// IsUpdateName reports a name that the time of a row's last change would have.
func IsUpdateName(name string) bool { return updateName.MatchString(fold(name)) }
