package iceberg

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/unreplay/unreplay/internal/fault"
)

// The variables that say how to log in to a catalog.
const (
	tokenVariable      = "UNREPLAY_ICEBERG_TOKEN"
	credentialVariable = "UNREPLAY_ICEBERG_CREDENTIAL"
	tokenURLVariable   = "UNREPLAY_ICEBERG_OAUTH_URL"
	scopeVariable      = "UNREPLAY_ICEBERG_SCOPE"
	signingVariable    = "UNREPLAY_ICEBERG_SIGV4"
)

// LoginAdvice says where a catalog's secrets go.
const LoginAdvice = "To log in, set " + tokenVariable + ", or " + credentialVariable + " to CLIENT:SECRET, or " +
	signingVariable + " to REGION/SERVICE"

// login proves who sends each request to one host, and so not to any that it redirects to.
type login struct {
	host string
	next http.RoundTripper
	// sign is nil if there is nothing to log in with.
	sign func(*http.Request) error
}

// errLogin marks a request that was not sent.
var errLogin = errors.New("cannot log in to the catalog")

func (l *login) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.sign != nil && request.URL.Host == l.host {
		request = request.Clone(request.Context())
		if err := l.sign(request); err != nil {
			return nil, fmt.Errorf("%w: %w", errLogin, err)
		}
	}
	return l.next.RoundTrip(request)
}

func newLogin(ctx context.Context, address Address, next http.RoundTripper) (l *login, err error) {
	l = &login{host: address.URL.Host, next: next}
	switch token := strings.TrimSpace(os.Getenv(tokenVariable)); {
	case os.Getenv(signingVariable) != "":
		l.sign, err = awsSignature(ctx)
	case token != "":
		l.sign = bearer(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	case os.Getenv(credentialVariable) != "":
		l.sign = bearer(clientTokens(ctx, address))
	}
	return l, err
}

func clientTokens(ctx context.Context, address Address) oauth2.TokenSource {
	client, secret, hasClient := strings.Cut(strings.TrimSpace(os.Getenv(credentialVariable)), ":")
	if !hasClient {
		client, secret = "", client
	}
	config := clientcredentials.Config{ClientID: client, ClientSecret: secret, TokenURL: os.Getenv(tokenURLVariable)}
	if config.TokenURL == "" {
		config.TokenURL = address.URL.JoinPath("v1/oauth/tokens").String()
	}
	if config.Scopes = strings.Fields(os.Getenv(scopeVariable)); len(config.Scopes) == 0 {
		config.Scopes = []string{"catalog"}
	}
	// A token may have to be renewed to learn what became of a commit, even after an interrupt.
	lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: replyTimeout})
	return config.TokenSource(lasting)
}

func bearer(tokens oauth2.TokenSource) func(*http.Request) error {
	return func(request *http.Request) error {
		token, err := tokens.Token()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			// Its body may repeat the secret.
			return fmt.Errorf("the token service answered %s; check %s, %s and %s",
				refusal.Response.Status, credentialVariable, scopeVariable, tokenURLVariable)
		}
		if err == nil {
			request.Header.Set("Authorization", "Bearer "+token.AccessToken)
		}
		return err
	}
}

func awsSignature(ctx context.Context) (func(*http.Request) error, error) {
	region, service, _ := strings.Cut(os.Getenv(signingVariable), "/")
	if region == "" || service == "" {
		return nil, fault.Inputf("%s must be REGION/SERVICE, such as us-east-1/glue or us-east-1/s3tables", signingVariable)
	}
	config, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(region))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errLogin, err)
	}
	return func(request *http.Request) error { return signFor(config, service, request) }, nil
}

func signFor(config aws.Config, service string, request *http.Request) error {
	keys, err := config.Credentials.Retrieve(request.Context())
	if err != nil {
		return err
	}
	hash := sha256.New()
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return err
		}
		if _, err := io.Copy(hash, body); err != nil {
			return err
		}
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	request.Header.Set("X-Amz-Content-Sha256", digest)
	return signer.NewSigner().SignHTTP(request.Context(), keys, request, digest, service, config.Region, time.Now())
}
