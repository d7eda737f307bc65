//go:build live

package bigquery_test

import (
	"os"
	"strings"
	"testing"

	client "cloud.google.com/go/bigquery"

	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

// TestLive runs the suite on the real service, with application default credentials. It leaves its tables behind.
func TestLive(t *testing.T) {
	scratch := os.Getenv("UNREPLAY_LIVE_DATASET")
	dot := strings.LastIndex(scratch, ".")
	if dot < 0 {
		t.Fatal("set UNREPLAY_LIVE_DATASET to project.dataset, a scratch dataset that you will delete afterwards")
	}
	c, err := client.NewClient(t.Context(), scratch[:dot])
	if err != nil {
		t.Fatal(err)
	}
	live := warehouse{c, &bigquery.Engine{}, scratch[dot+1:]}
	t.Run("questions/Write API", live.askAboutWriteAPIRows)
	t.Run("questions/cap", live.askAboutTheCap)
	t.Run("by column", func(t *testing.T) { enginetest.Run(t, live.harness(byColumn, 3)) })
	live.runOtherLayouts(t, 3)
}
