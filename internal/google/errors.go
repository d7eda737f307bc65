package google

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/auth"
	"google.golang.org/api/googleapi"
)

const (
	loginAdvice = "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS"
	quotaAdvice = "name one with gcloud auth application-default set-quota-project PROJECT"
)

// HasStatus reports whether err is a reply with that HTTP status.
func HasStatus(err error, code int) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && reply.Code == code
}

// LoginError explains a refusal of the credentials, and is nil for any other error.
// The server's reply is left out, in case it repeats a secret.
func LoginError(err error) error {
	if _, ok := errors.AsType[*auth.Error](err); ok || HasStatus(err, http.StatusUnauthorized) {
		return errors.New("your Google Cloud credentials were not accepted, and may have expired; " + loginAdvice)
	}
	switch reply, answered := errors.AsType[*googleapi.Error](err); {
	case !answered || reply.Code != http.StatusForbidden:
	case strings.Contains(reply.Body, "USER_PROJECT_DENIED"):
		return errors.New("you may not use the quota project of your Google Cloud credentials; " +
			"ask for roles/serviceusage.serviceUsageConsumer on it, or " + quotaAdvice)
	case strings.Contains(reply.Body, "requires a quota project"):
		return errors.New("your Google Cloud credentials need a quota project; " + quotaAdvice)
	}
	return nil
}

// Service is one of Google's APIs that is only read.
type Service struct {
	Name string
	// Host enables it, and Role is the least that may read it.
	Host, Role string
}

// The services that know of a pipeline.
var (
	Monitoring = Service{"Cloud Monitoring", "monitoring.googleapis.com", "roles/monitoring.viewer"}
	Dataflow   = Service{"Dataflow", "dataflow.googleapis.com", "roles/dataflow.viewer"}
	pubSub     = Service{"Pub/Sub", "pubsub.googleapis.com", "roles/pubsub.viewer"}
)

type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// Explain says what to do about the error of a call on a project. HasStatus still works on the result.
func (s Service) Explain(project string, err error) error {
	if login := LoginError(err); login != nil {
		return login
	}
	reply, answered := errors.AsType[*googleapi.Error](err)
	if !answered {
		return err
	}
	message := cmp.Or(reply.Message, http.StatusText(reply.Code))
	text := fmt.Sprintf("%s answered %d for project %s (%s)", s.Name, reply.Code, project, message)
	switch {
	case reply.Code != http.StatusForbidden:
	case strings.Contains(reply.Body, "SERVICE_DISABLED") || strings.Contains(message, "it is disabled"):
		text = fmt.Sprintf("the %s API is not enabled; run gcloud services enable %s (%s)", s.Name, s.Host, message)
	default:
		text = fmt.Sprintf("%s denied permission; check --project, or ask for %s on project %s (%s)", s.Name, s.Role, project, message)
	}
	return explained{text, err}
}
