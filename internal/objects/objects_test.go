package objects_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGCS(t *testing.T) { testStore(t, objectstest.StartGCS(t)) }

func testStore(t *testing.T, server objectstest.Server) {
	for name, test := range map[string]func(*testing.T, objectstest.Server){
		"conditions": testConditions, "keys": testKeys, "absent": testAbsent, "retries": testRetries,
		"folders": testSameRulesAsFolders, "bytes": testBytesFetched, "holes": testHolesAreLoud, "commands": testCommands,
		"lifecycle": testLifecycle, "writers": testWritersInTheWay, "takeover": testTakeover, "refusals": testRefusals,
		"rivals": testRivalPlans, "twins": testTwinPlans, "spoiled": testUndoKeepsWhatDidNotGoBack, "advice": testAdvice,
		"overwritten": testCleanedFileOfAnOverwrittenObject,
	} {
		t.Run(name, func(t *testing.T) {
			server.Setenv(t)
			test(t, server)
		})
	}
}

// The larger size is uploaded in parts.
func testConditions(t *testing.T, server objectstest.Server) {
	ctx, store, none := t.Context(), server.Store, objects.Properties{}
	for _, size := range []int{3, 17 << 20} {
		url := server.NewBucket(t) + "/a"
		filled := func(letter string) *bytes.Reader { return bytes.NewReader(bytes.Repeat([]byte(letter), size)) }
		first, err := store.Create(ctx, url, filled("1"), none)
		must(t, err)
		if _, err := store.Create(ctx, url, filled("2"), none); !errors.Is(err, objects.ErrChanged) {
			t.Errorf("%d bytes: a second create gives %v", size, err)
		}
		second, err := store.Replace(ctx, first, filled("3"), none)
		must(t, err)
		if _, err := store.Replace(ctx, first, filled("4"), none); !errors.Is(err, objects.ErrChanged) {
			t.Errorf("%d bytes: replacing an old version gives %v", size, err)
		}
		if _, err := store.Read(ctx, first); !errors.Is(err, objects.ErrChanged) {
			t.Errorf("%d bytes: reading an old version gives %v", size, err)
		}
		if again, err := store.Replace(ctx, first, filled("3"), none); err != nil || again.Version != second.Version {
			t.Errorf("%d bytes: the same write again gives %v, %v", size, again, err)
		}
		must(t, store.Delete(ctx, url))
		must(t, store.Delete(ctx, url))
		if _, err := store.Replace(ctx, second, filled("5"), none); !errors.Is(err, objects.ErrChanged) {
			t.Errorf("%d bytes: replacing a deleted object gives %v", size, err)
		}
	}
}

func testKeys(t *testing.T, server objectstest.Server) {
	bucket := server.NewBucket(t)
	keys := []string{"e/A", "e/__0x41__", "e/a", "e/b c+%20?#é", "e/d../x", "e/k=v/" + strings.Repeat("n", 250)}
	for _, key := range append(keys, "e_old/a") {
		server.Put(t, bucket+"/"+key, []byte(key))
	}
	list, err := server.Store.List(t.Context(), bucket+"/e/")
	must(t, err)
	mirror := objects.NewMirror(server.Store, t.TempDir())
	must(t, mirror.FetchWhole(t.Context(), list))
	var found []string
	for _, object := range list {
		content, err := os.ReadFile(mirror.Path(object.URL))
		must(t, err)
		found = append(found, string(content))
		if got := mirror.Reword("in " + mirror.Path(object.URL) + "."); got != "in "+bucket+"/"+string(content)+"." {
			t.Errorf("%s is reworded as %s", content, got)
		}
	}
	if slices.Sort(found); !slices.Equal(found, keys) {
		t.Errorf("found %q", found)
	}
	top, err := server.Store.ListFolder(t.Context(), bucket+"/")
	if err != nil || len(top) != 2 || top[0].URL != bucket+"/e/" {
		t.Errorf("the top holds %v, %v", top, err)
	}
}

func testAbsent(t *testing.T, server objectstest.Server) {
	_, err := server.Store.Stat(t.Context(), server.NewBucket(t)+"/none")
	if !errors.Is(err, fs.ErrNotExist) || fault.KindOf(err) != fault.Input {
		t.Errorf("no object gives %v", err)
	}
	_, err = server.Store.List(t.Context(), server.Scheme+"://none/events/")
	if err == nil || !strings.Contains(err.Error(), "://none does not exist") || fault.KindOf(err) != fault.Input {
		t.Errorf("no bucket gives %v", err)
	}
}

// Each kind of fault meets the first request of each kind.
func testRetries(t *testing.T, server objectstest.Server) {
	for name, strike := range map[string]func(objectstest.Call){
		"503": func(c objectstest.Call) { c.Refuse(503) }, "429": func(c objectstest.Call) { c.Refuse(429) },
		"dropped": objectstest.Call.Drop, "lost reply": objectstest.Call.LoseReply, "cut reply": objectstest.Call.CutReply,
	} {
		var struck sync.Map
		faulty := server.Behind(t, func(c objectstest.Call) {
			kind := fmt.Sprint(c.Method, c.Request.Header.Get("Range") != "", c.Names("/a"))
			if _, again := struck.LoadOrStore(kind, true); again {
				c.Pass()
			} else {
				strike(c)
			}
		})
		bucket := server.NewBucket(t)
		_, err := faulty.Store.Create(t.Context(), bucket+"/a", strings.NewReader("content"), objects.Properties{})
		list, listErr := faulty.Store.List(t.Context(), bucket+"/")
		if err := errors.Join(err, listErr); err != nil || len(list) != 1 || string(server.Get(t, bucket+"/a")) != "content" {
			t.Errorf("%s: listed %v, and %v", name, list, err)
		}
	}
}

func TestS3FollowsTheBucketsRegion(t *testing.T) {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-2")
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-2/") {
			w.WriteHeader(http.StatusMovedPermanently)
		}
	}))
	defer mock.Close()
	server := objectstest.Server{Endpoint: mock.URL}
	server.Setenv(t)
	_, err := objects.New(server.Access()).Stat(t.Context(), "s3://bucket/a")
	must(t, err)
}
