// Package bigquery is the BigQuery engine. All the work runs in BigQuery, and only counts come back.
package bigquery

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"cloud.google.com/go/bigquery"
	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"

	"github.com/unreplay/unreplay/internal/fault"
)

// Engine opens BigQuery tables for one run, and keeps that run's bill.
type Engine struct {
	// Endpoint, if set, replaces Google's address. A loopback one is sent no credentials.
	Endpoint string
	// MaxBytesBilled caps the whole run. 0 means DefaultMaxBytesBilled.
	MaxBytesBilled int64
	// FindCredentials, if set, replaces the search for application default credentials.
	FindCredentials func() (*auth.Credentials, error)

	mutex  sync.Mutex
	billed int64
}

// connection is the two clients: the usual one for jobs, and the plain one for the
// table metadata and row access policies that the usual one does not expose.
type connection struct {
	*Engine
	jobs     *bigquery.Client
	metadata *bq.Service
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

func (e *Engine) connect(ctx context.Context, project string) (connection, error) {
	loopback, err := CheckEndpoint(e.Endpoint)
	if err != nil {
		return connection{}, err
	}
	client := &http.Client{Transport: http.DefaultTransport, Timeout: requestTimeout}
	if !loopback {
		if err := e.authorize(client); err != nil {
			return connection{}, err
		}
	}
	client.Transport = boundedTransport{client.Transport}
	options := []option.ClientOption{option.WithHTTPClient(client), option.WithoutAuthentication()}
	if e.Endpoint != "" {
		const path = "/bigquery/v2"
		options = append(options, option.WithEndpoint(strings.TrimSuffix(strings.TrimRight(e.Endpoint, "/"), path)+path+"/"))
	}
	c := connection{Engine: e}
	if c.jobs, err = bigquery.NewClient(ctx, project, options...); err == nil {
		c.metadata, err = bq.NewService(ctx, options...)
	}
	return c, err
}

const loginAdvice = "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS"

func (e *Engine) authorize(client *http.Client) error {
	find := e.FindCredentials
	if find == nil {
		find = func() (*auth.Credentials, error) {
			return credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{bigquery.Scope}})
		}
	}
	found, err := find()
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), ". See ")
		return fmt.Errorf("no Google Cloud credentials could be used; %s (%s)", loginAdvice, reason)
	}
	return httptransport.AddAuthorizationMiddleware(client, found)
}

// tokenError explains a failure to get a token. The server's reply is left out, in case it repeats a secret.
func tokenError(err error) error {
	if _, ok := errors.AsType[*auth.Error](err); ok {
		return errors.New("your Google Cloud credentials were not accepted, and may have expired; " + loginAdvice)
	}
	return nil
}
