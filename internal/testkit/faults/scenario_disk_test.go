//go:build unix && heavy

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// runWithRoomFor limits the size of the program's files, which fails its writes as a full disk does and needs no mount.
func (t *trial) runWithRoomFor(blocks int) result {
	t.Helper()
	t.note("files may have %d blocks of 512 bytes", blocks)
	p := t.start(t.action(), "sh", "-c", fmt.Sprintf(`trap '' XFSZ; ulimit -f %d; exec "$@"`, blocks), "sh")
	return t.wait(p, exitOK, exitUnfinished)
}

func fullDisk(limit func(t *trial) int) func(*trial) ending {
	return func(t *trial) ending {
		blocks := limit(t)
		end := t.checkAndFinish(t.runWithRoomFor(blocks))
		if blocks == 0 {
			t.want(end, rolledBack, cutOff)
		}
		return end
	}
}

func noRoom(*trial) int { return 0 }

// someRoom is from less than a plan needs to more than a cleaned file or a transaction's log does.
func someRoom(t *trial) int { return 1 + t.random.IntN(2<<t.random.IntN(9)) }

// fullServerDisk fails every later write of the server's process for the run. That is an error in a table, and a panic in the log.
func fullServerDisk(t *trial) ending {
	prlimit := testenv.Program(t.T, "prlimit")
	run := t.startHeld()
	limit := exec.CommandContext(t.Context(), prlimit, "--pid", fmt.Sprint(run.at.backend), "--fsize=0", "--core=0")
	limit.SysProcAttr = &syscall.SysProcAttr{Credential: t.unprivileged()}
	if output, err := limit.CombinedOutput(); err != nil {
		t.Fatalf("prlimit: %v\n%s", err, output)
	}
	r := run.release(exitOK, exitUnfinished)
	// After a panic the server restarts by itself, at no moment that can be waited for.
	t.postgres.crash()
	end := t.checkAndFinish(r)
	if run.at.step <= t.script().begin() {
		t.want(end, rolledBack)
	}
	return end
}

// unprivileged is the user that servers run as: nobody if the tests run as root, and else nil for the tests' own.
func (t *trial) unprivileged() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	t.must(err)
	uid, errUser := strconv.Atoi(nobody.Uid)
	gid, errGroup := strconv.Atoi(nobody.Gid)
	t.must(errors.Join(errUser, errGroup))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// dropRoot has the program run as a user whom permissions bind, and who owns the trial's files.
func (t *trial) dropRoot() {
	t.user = t.unprivileged()
	if t.user != nil {
		t.must(filepath.WalkDir(t.folder, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Chown(path, int(t.user.Uid), int(t.user.Gid)))
		}))
	}
}

// withPlanLocked takes away the right to write in the plan's folder, for as long as run takes.
func (t *trial) withPlanLocked(run func() result) result {
	t.must(os.Chmod(t.planFolder(), 0o555))
	defer func() { t.must(os.Chmod(t.planFolder(), 0o755)) }()
	return run()
}

func unwritableBefore(t *trial) ending {
	t.dropRoot()
	r := t.withPlanLocked(func() result { return t.run(t.action(), exitUnfinished) })
	return t.want(t.checkAndFinish(r), rolledBack)
}

func unwritableAfterCommit(t *trial) ending {
	var r result
	if t.engine == postgres {
		t.dropRoot()
		run := t.startHeldAt(atCommit(after))
		r = t.withPlanLocked(func() result { return run.release(exitUnfinished) })
	} else {
		r = t.startInGap().shut(exitUnfinished)
	}
	if !r.says("took effect, but") {
		t.Fatalf("%s\nIt does not say that it took effect", r)
	}
	return t.want(t.checkAndFinish(r), cutOff)
}
