package objectstest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/unreplay/unreplay/internal/objects"
)

// Call is a request on its way to a server.
type Call struct {
	http.ResponseWriter
	*http.Request
	onward http.Handler
}

// Behind returns the server as it is seen through a proxy, which passes each request to meddle. That must answer it.
func (s Server) Behind(t testing.TB, meddle func(Call)) Server {
	t.Helper()
	target, err := url.Parse(s.Endpoint)
	must(t, err)
	onward := httputil.NewSingleHostReverseProxy(target)
	onward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(Call{w, r, onward}) }))
	t.Cleanup(proxy.Close)
	s.Endpoint = proxy.URL
	s.Store = objects.New(s.Access())
	return s
}

// IsWrite reports an upload, or a part of one.
func (c Call) IsWrite() bool { return c.Method == http.MethodPut || c.Method == http.MethodPost }

// Names reports whether the request's path or query has the text.
func (c Call) Names(text string) bool {
	return strings.Contains(c.URL.Path, text) || strings.Contains(c.URL.Query().Get("name"), text)
}

// Pass lets the server answer, and returns the size of the reply's body.
func (c Call) Pass() int {
	reply := c.ask()
	c.send(reply, reply.Body.Len())
	return reply.Body.Len()
}

// PassUnconditionally is Pass with the request's conditions taken away. S3's are signed, so it signs the request again.
func (c Call) PassUnconditionally() {
	query := c.URL.Query()
	query.Del("ifGenerationMatch")
	c.URL.RawQuery = query.Encode()
	header := c.Request.Header
	header.Del("If-Match")
	header.Del("If-None-Match")
	if digest := header.Get("X-Amz-Content-Sha256"); digest != "" {
		keys := aws.Credentials{AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
		signer := v4.NewSigner(func(options *v4.SignerOptions) { options.DisableURIPathEscaping = true })
		_ = signer.SignHTTP(c.Context(), keys, c.Request, digest, "s3", Region, time.Now()) // The server refuses what is not signed.
	}
	c.Pass()
}

// Refuse answers with a status in the server's place.
func (c Call) Refuse(status int) {
	_, _ = io.Copy(io.Discard, c.Body) // The client may have gone.
	c.WriteHeader(status)
}

// Drop closes the connection before the server has seen the request.
func (c Call) Drop() { panic(http.ErrAbortHandler) }

// LoseReply closes the connection after the server has acted.
func (c Call) LoseReply() {
	c.ask()
	c.Drop()
}

// CutReply closes the connection halfway through the reply's body.
func (c Call) CutReply() {
	reply := c.ask()
	c.send(reply, reply.Body.Len()/2)
	_ = http.NewResponseController(c.ResponseWriter).Flush() // The client may have gone.
	c.Drop()
}

func (c Call) ask() *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	c.onward.ServeHTTP(reply, c.Request)
	return reply
}

func (c Call) send(reply *httptest.ResponseRecorder, size int) {
	for name, values := range reply.Header() {
		c.ResponseWriter.Header()[name] = values
	}
	c.WriteHeader(reply.Code)
	_, _ = c.ResponseWriter.Write(reply.Body.Bytes()[:size]) // The client may have gone.
}
