package loader

import (
	"regexp"
	"strings"
)

var (
	timeName = regexp.MustCompile(`(^|[_ ])(time|timestamp|tstamp|ts|date|datetime|day|at)$|(time|date|stamp)$|^(date|time)[_ ]`)
	idName   = regexp.MustCompile(`(^|[_ .])(id|uuid|guid|key|no|number|ref|reference)$`)
	// camelID matches eventId, and not paid.
	camelID = regexp.MustCompile(`[a-z](I[dD]|No|Nr|Number|Key|Ref)$`)
	// eventIDName matches a column, or the last member of a path.
	eventIDName     = regexp.MustCompile(`(^|\.)(event|message|insert)[_ ]?(id|uuid)$`)
	revisionName    = regexp.MustCompile(`version|revision|pane|(^|[_ ])(rev|ver|seq|sequence)([_ ]|$)`)
	updateName      = regexp.MustCompile(`^_*((last_?)?(updated|modified|changed)(_?(at|on|time|ts))?)$`)
	snapshotName    = regexp.MustCompile(`^_*(snapshot|as_?of)(_?(date|day|dt|at|time|timestamp|ts|week|month))?$`)
	productName     = regexp.MustCompile(`product|sku`)
	operationName   = regexp.MustCompile(`^_*((cdc|dms)_?)?(op|operation|op_?type|change_?type)$`)
	transactionName = regexp.MustCompile(`txn|transaction|payment|charge|transfer|refund|order|invoice|receipt|booking|request|click`)
	// rowsName matches the plural that ends a table's name, before any short suffix such as _eu or _2026.
	rowsName = regexp.MustCompile(`([a-z]+)s([_-]([a-z]{0,2}\d*))*$`)
	// ownerName matches who or what has many events.
	ownerName = regexp.MustCompile(`user|session|customer|account|tenant|device|anonymous|visitor|client`)
)

// IsTimeName reports a name that a time would have.
func IsTimeName(name string) bool { return timeName.MatchString(fold(name)) }

// IsIDName reports a name that any id might have.
func IsIDName(name string) bool { return idName.MatchString(fold(name)) || camelID.MatchString(name) }

// IsEventIDName reports a name that an event's own id might have.
func IsEventIDName(name string) bool {
	return IsIDName(name) && !IsOwnerName(name) && !IsProductName(name)
}

// IsTransactionIDName reports the id of something that happens once, to one owner.
func IsTransactionIDName(name string) bool {
	return IsIDName(name) && transactionName.MatchString(fold(name))
}

// IsIDOf reports an id that is named after a table's rows, as payment_id is in stg_payments, and order_id is not in order_items.
func IsIDOf(name, table string) bool {
	member := strings.ReplaceAll(lastMember(name), "_", "")
	rows := rowsName.FindStringSubmatch(fold(table))
	return rows != nil && member == rows[1]+"id"
}

// IsOwnerName reports a name that speaks of a person, an account or a device.
func IsOwnerName(name string) bool { return ownerName.MatchString(fold(name)) }

// IsProductName reports a name that speaks of something that is sold.
func IsProductName(name string) bool { return productName.MatchString(fold(name)) }

// IsOperationName reports a name under which a change stream says whether a row was inserted, updated or deleted.
func IsOperationName(name string) bool { return operationName.MatchString(fold(name)) }

// IsSnapshotName reports a name that the time of a snapshot would have.
func IsSnapshotName(name string) bool { return snapshotName.MatchString(fold(name)) }

// IsRevisionName reports a name that the number of a version would have.
func IsRevisionName(name string) bool { return revisionName.MatchString(fold(name)) }

// IsUpdateName reports a name that the time of a row's last change would have.
func IsUpdateName(name string) bool { return updateName.MatchString(fold(name)) }
