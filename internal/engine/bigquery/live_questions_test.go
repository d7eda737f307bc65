//go:build live

package bigquery_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	client "cloud.google.com/go/bigquery"
	storage "cloud.google.com/go/bigquery/storage/apiv1"
	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"github.com/googleapis/gax-go/v2/callctx"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/unreplay/unreplay/cmd"
)

// These ask what Google's documentation leaves open. Each logs its answer, and fails only if a row is lost or the answer is neither.

// withValues makes a table of one column, which has the name of the one field of a wrapperspb.StringValue.
func (w warehouse) withValues(t *testing.T, rows string) store {
	t.Helper()
	s := store{warehouse: w, table: "values_" + rand.Text()[:10]}
	s.run(t, "CREATE TABLE "+s.reference(s.table)+" (value STRING); INSERT INTO "+s.reference(s.table)+" (value) VALUES "+rows)
	return s
}

// stream writes a row to the table's default stream, by the Storage Write API.
func (s store) stream(t *testing.T, value string) {
	t.Helper()
	writer, err := storage.NewBigQueryWriteClient(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close() //nolint:errcheck // Its rows have been acknowledged, or the test has failed.
	name := fmt.Sprintf("projects/%s/datasets/%s/tables/%s/streams/_default", s.client.Project(), s.dataset, s.table)
	stream, err := writer.AppendRows(callctx.SetHeaders(t.Context(), "x-goog-request-params", "write_stream="+url.QueryEscape(name)))
	if err != nil {
		t.Fatal(err)
	}
	message := wrapperspb.String(value)
	row, _ := proto.Marshal(message) // Valid text always marshals.
	err = stream.Send(&storagepb.AppendRowsRequest{WriteStream: name, Rows: &storagepb.AppendRowsRequest_ProtoRows{
		ProtoRows: &storagepb.AppendRowsRequest_ProtoData{
			WriterSchema: &storagepb.ProtoSchema{ProtoDescriptor: protodesc.ToDescriptorProto(message.ProtoReflect().Descriptor())},
			Rows:         &storagepb.ProtoRows{SerializedRows: [][]byte{row}},
		},
	}})
	reply, replyErr := stream.Recv()
	if err != nil || replyErr != nil || reply.GetError() != nil {
		t.Fatal(err, replyErr, reply.GetError())
	}
}

func (s store) values(t *testing.T) string {
	t.Helper()
	var row []client.Value
	rows, err := s.try("SELECT STRING_AGG(value, '' ORDER BY value) FROM " + s.reference(s.table))
	if err == nil {
		err = rows.Next(&row)
	}
	if err != nil {
		t.Fatal(err)
	}
	return row[0].(string)
}

func (w warehouse) askAboutWriteAPIRows(t *testing.T) {
	for name, test := range map[string]struct{ stored, streamed, unrepaired string }{
		"beside the copies": {"('a'), ('a')", "b", "aab"},
		"as the copy":       {"('a'), ('b')", "b", "abb"},
	} {
		t.Run(name, func(t *testing.T) {
			s, plan := w.withValues(t, test.stored), filepath.Join(t.TempDir(), "plan.json")
			s.stream(t, test.streamed)
			var said strings.Builder
			if cmd.Run(t.Context(), []string{"dedupe", "plan", s.Origin().Source, "--key", "value", "--plan-file", plan}, nil, &said, &said) != 0 {
				t.Fatal(&said)
			}
			said.Reset()
			code := cmd.Run(t.Context(), []string{"dedupe", "apply", plan, "--yes", "--quiet"}, nil, &said, &said)
			t.Logf("ANSWER: with a fresh Storage Write API row %s, apply exits %d: %s", name, code, &said)
			if got, want := s.values(t), map[int]string{0: "ab", 4: test.unrepaired}[code]; got != want {
				t.Errorf("the table holds %q, want it repaired with exit code 0, or untouched with 4", got)
			}
		})
	}
}

// askAboutTheCap sends two statements that are each billed the minimum of 10 MiB, under a cap of 15.
func (w warehouse) askAboutTheCap(t *testing.T) {
	s := w.withValues(t, "('a')")
	query := w.client.Query("SELECT MIN(value) FROM " + s.reference(s.table) + "; SELECT MAX(value) FROM " + s.reference(s.table))
	query.MaxBytesBilled, query.DisableQueryCache = 15<<20, true
	job, err := query.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	status, err := job.Wait(t.Context())
	if err == nil {
		err = status.Err()
	}
	switch {
	case err == nil:
		t.Log("ANSWER: the cap is for each statement, so only the estimate holds a repair to --max-bytes-billed")
	case strings.Contains(err.Error(), "bytes billed"):
		t.Log("ANSWER: the cap is for the whole script")
	default:
		t.Fatal(err)
	}
}
