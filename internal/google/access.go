// Package google is what every call to Google Cloud shares: the endpoint, credentials, retries and errors.
// It also has the reads of Dataflow and Pub/Sub that more than one command needs. None of them changes anything.
package google

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"google.golang.org/api/option"

	"github.com/unreplay/unreplay/internal/fault"
)

// The base paths of the clients, for Options.
const (
	BigQueryPath = "/bigquery/v2/"
	// rootPath is that of Cloud Monitoring and Dataflow.
	rootPath = "/"
)

// scope is the only one that Dataflow accepts. Roles, not the scope, bound what a run can do.
const scope = "https://www.googleapis.com/auth/cloud-platform"

// Access says where Google's services are, and who is calling.
type Access struct {
	// Endpoint, if set, replaces Google's addresses. A loopback one is sent no credentials.
	Endpoint string
	// FindCredentials, if set, replaces the search for application default credentials.
	FindCredentials func() (*auth.Credentials, error)
}

// CheckEndpoint reports whether an endpoint is on this machine, and refuses one that would send a token in the clear.
func CheckEndpoint(endpoint string) (loopback bool, err error) {
	if endpoint == "" {
		return false, nil
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || address.User != nil || (address.Scheme != "http" && address.Scheme != "https") {
		return false, fault.Inputf("--endpoint must be a URL like https://HOST or http://127.0.0.1:PORT, with no user or password")
	}
	loopback = address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	if !loopback && address.Scheme != "https" {
		return false, fault.Inputf("--endpoint must use https unless it is on this machine, as it is sent your credentials")
	}
	return loopback, nil
}

// HTTPClient sends the credentials, unless the endpoint is loopback, and bounds the retries of a Call.
func (a Access) HTTPClient() (*http.Client, error) {
	loopback, err := CheckEndpoint(a.Endpoint)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: http.DefaultTransport, Timeout: requestTimeout}
	if !loopback {
		if err := a.authorize(client); err != nil {
			return nil, err
		}
	}
	client.Transport = boundedTransport{client.Transport}
	return client, nil
}

// Options sets up a REST client whose calls start with basePath.
func (a Access) Options(basePath string) ([]option.ClientOption, error) {
	client, err := a.HTTPClient()
	if err != nil {
		return nil, err
	}
	options := []option.ClientOption{option.WithHTTPClient(client), option.WithoutAuthentication()}
	if a.Endpoint != "" {
		root := strings.TrimSuffix(strings.TrimRight(a.Endpoint, "/")+"/", BigQueryPath)
		options = append(options, option.WithEndpoint(strings.TrimRight(root, "/")+basePath))
	}
	return options, nil
}

func (a Access) authorize(client *http.Client) error {
	find := a.FindCredentials
	if find == nil {
		find = func() (*auth.Credentials, error) {
			return credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{scope}})
		}
	}
	found, err := find()
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), ". See ")
		return fmt.Errorf("no Google Cloud credentials could be used; %s (%s)", loginAdvice, reason)
	}
	project, err := found.QuotaProjectID(context.Background())
	if err != nil {
		return fmt.Errorf("the quota project of your Google Cloud credentials could not be read (%w)", err)
	}
	if project != "" {
		client.Transport = quotaTransport{client.Transport, project}
	}
	return httptransport.AddAuthorizationMiddleware(client, found)
}

// quotaTransport names the project that calls count against, without which some APIs refuse a user's own credentials.
// Google's clients do that only on an HTTP client that they made themselves.
type quotaTransport struct {
	http.RoundTripper
	project string
}

func (t quotaTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("X-Goog-User-Project", t.project)
	return t.RoundTripper.RoundTrip(request)
}
