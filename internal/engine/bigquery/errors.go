package bigquery

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
)

const tagRole = "roles/resourcemanager.tagUser on the dataset and on the table's tag values, which the quarantine is given too"

// roles names the least role that grants each permission.
var roles = [][2]string{
	{"bigquery.jobs.create", "roles/bigquery.jobUser on the project that is billed; --billing-project names another"},
	{"bigquery.jobs.", "roles/bigquery.resourceViewer on the project that is billed, to see another user's job"},
	{"bigquery.rowAccessPolicies", "bigquery.rowAccessPolicies.list on the table, to rule out row access policies"},
	{"TagBinding", tagRole},
	{"tagValueBindings", tagRole},
	{"KMS", "roles/cloudkms.cryptoKeyEncrypterDecrypter on the table's key, for BigQuery's service account"},
	{"bigquery.tables.updateData", "roles/bigquery.dataEditor on the dataset"},
	{"bigquery.tables.create", "roles/bigquery.dataEditor on the dataset"},
	{"bigquery.tables.delete", "roles/bigquery.dataEditor on the dataset"},
	{"policy tag", "roles/datacatalog.categoryFineGrainedReader on the column's policy tag"},
	{"", "roles/bigquery.dataViewer on the dataset and roles/bigquery.jobUser on the project that is billed; " +
		"a repair also needs roles/bigquery.dataEditor"},
}

// explain says what to do about the error of a call or a job.
func explain(err error) error {
	if explained := google.LoginError(err); explained != nil {
		return explained
	}
	var reason, message string
	var isOfJob bool
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		message = reply.Message
		if len(reply.Errors) > 0 {
			reason = reply.Errors[0].Reason
		}
	} else if failure, ok := errors.AsType[*bigquery.Error](err); ok {
		reason, message = failure.Reason, failure.Message
		isOfJob = true
	} else {
		return err
	}
	mentions := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(message, part) })
	}
	switch {
	case reason != "accessDenied" && mentions("streaming buffer"):
		return fault.Refusedf("some of the rows are still in the streaming buffer, where they cannot be changed; %s", engine.BufferAdvice)
	case reason != "accessDenied" && mentions("change data capture", " CDC ", " CDC-", "UPSERT stream"):
		return fault.Refusedf("%s (%s)", changeDataCapture, message)
	case isOfJob && slices.Contains([]string{"backendError", "internalError", "jobBackendError", "jobInternalError"}, reason):
		return fmt.Errorf("BigQuery reports %s (%s); %w", reason, message, engine.ErrPassing)
	case reason == "bytesBilledLimitExceeded":
		return fmt.Errorf("BigQuery stopped at the cap on the bill; raise --max-bytes-billed, or narrow the range (%s)", message)
	case reason == "accessDenied":
		role := roles[slices.IndexFunc(roles, func(role [2]string) bool { return mentions(role[0]) })]
		return fmt.Errorf("permission was denied; ask for %s (%s)", role[1], message)
	case reason == "resourcesExceeded":
		return fmt.Errorf("the work is too large for one job; split the range with --from and --to (%s)", message)
	case mentions("concurrent update"):
		return fmt.Errorf("something else was changing the table; try again when it has finished (%s)", message)
	case mentions("partition elimination"):
		return fault.Inputf("a table behind this view demands a partition filter; audit that table, "+
			"or give --from and its partition column as --time-column (%s)", message)
	}
	return fmt.Errorf("BigQuery reports %s: %s", cmp.Or(reason, "an error"), cmp.Or(message, err.Error()))
}

// wasTurnedDown reports whether BigQuery itself refused a job, so that it cannot exist.
func wasTurnedDown(err error) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && reply.Code < http.StatusInternalServerError && reply.Code != http.StatusConflict
}
