package google

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cloud.google.com/go/auth"
	"google.golang.org/api/googleapi"
)

type fixedToken struct{}

func (fixedToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: "token"}, nil
}

// HTTPClient sends loopback no credentials, so this takes the step that it takes for any other address.
func TestQuotaProjectIsSent(t *testing.T) {
	var sent http.Header
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { sent = r.Header }))
	defer server.Close()
	for _, c := range []struct{ file, variable, want string }{
		{`{"quota_project_id":"from-file"}`, "", "from-file"},
		{`{"quota_project_id":"from-file"}`, "from-variable", "from-variable"},
		{`{}`, "", ""},
	} {
		t.Setenv("GOOGLE_CLOUD_QUOTA_PROJECT", c.variable)
		access := Access{Endpoint: server.URL, FindCredentials: func() (*auth.Credentials, error) {
			return auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: fixedToken{}, JSON: []byte(c.file)}), nil
		}}
		client := &http.Client{Transport: server.Client().Transport}
		if err := access.authorize(client); err != nil {
			t.Fatal(err)
		}
		response, err := client.Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		googleapi.CloseBody(response)
		projects, isSent := sent["X-Goog-User-Project"]
		if strings.Join(projects, ",") != c.want || isSent != (c.want != "") || sent.Get("Authorization") != "Bearer token" {
			t.Errorf("%+v sent %v", c, sent)
		}
	}
}

func TestARefusedQuotaProjectIsNotBlamedOnARole(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"details":[{"reason":"USER_PROJECT_DENIED"}]}}`: "roles/serviceusage.serviceUsageConsumer",
		`{"error":{"message":"The API requires a quota project, which is not set by default.","details":[{"reason":"SERVICE_DISABLED"}]}}`: "" +
			"gcloud auth application-default set-quota-project",
	} {
		err := Monitoring.Explain("p", &googleapi.Error{Code: http.StatusForbidden, Body: body})
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", body, err, want)
		}
	}
}
