//go:build unix && heavy

package postgres_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestHeavyBehindAPooler(t *testing.T) {
	onServer(t, map[string]func(*user){
		"nothing outlasts a run": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.URL = u.server.Pooler(u, u.Database.Name)
			u.liveThrough()
			u.want("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'", "0")
			query := "SELECT count(*) FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')"
			left, err := exec.Command(u.server.Program("psql"), "-XAt", "-d", u.URL, "-c", query).CombinedOutput()
			if err != nil || string(left) != "0\n" {
				u.Errorf("settings left in the pool: %s (%v)", left, err)
			}
		},
		"others wait for a commit": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.URL = u.server.Pooler(u, u.Database.Name)
			u.makePlan().Want(0)
			results := make(chan clitest.Result)
			err := u.meanwhile(apply, "Commit", func() {
				for _, action := range []dedupe.Action{validate, apply} {
					go func() { results <- u.act(action) }()
				}
				for tries := 0; u.Do("SELECT count(*) FROM pg_locks WHERE NOT granted") != "2" && tries < 3000; tries++ {
					time.Sleep(10 * time.Millisecond)
				}
			})
			if err != nil {
				u.Error(err)
			}
			for _, result := range []clitest.Result{<-results, <-results} {
				result.Want(0, "APPLIED").Without("Removed")
			}
		},
		"a run that is overtaken looks again": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.URL = u.server.Pooler(u, u.Database.Name)
			u.makePlan().Want(0)
			if err := u.meanwhile(apply, "Hold off", func() { u.act(apply).Want(0, "Removed") }); err != nil {
				u.Error(err)
			}
			u.want("SELECT count(*) FROM unreplay_log WHERE action <> 'record'", "1")
		},
	})
}
