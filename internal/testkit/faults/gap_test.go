//go:build unix && heavy

package faults

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
)

// gap is a run on DuckDB or files that has made its change, and is stuck on writing the receipt.
//
// The plan's path is a pipe that feeds the program the plan. Before that ends it is swapped for another, which is full.
// The program opens the second only to write the receipt, which both tells of the gap and holds it open.
type gap struct {
	*process
	t    *trial
	plan []byte
	pipe *os.File
}

const filler = 0

func (t *trial) startInGap() *gap {
	t.Helper()
	path, spare := t.planFile(), t.planFile()+".pipe"
	text, err := os.ReadFile(path)
	t.must(err)
	t.must(errors.Join(os.Remove(path), syscall.Mkfifo(path, 0o666), syscall.Mkfifo(spare, 0o666)))
	// A pipe keeps its contents only while it is open.
	keeper, err := os.OpenFile(spare, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	t.must(err)
	defer keeper.Close()
	t.must(fill(spare))

	g := &gap{process: t.start(t.action()), t: t, plan: text}
	feed := g.meet(os.O_WRONLY)
	t.must(os.Rename(spare, path))
	_, err = feed.Write(text)
	t.must(errors.Join(err, feed.Close()))
	g.pipe = g.meet(os.O_RDONLY)
	t.note("held between the change and its receipt")
	return g
}

func fill(pipe string) error {
	// A child that another trial forked now would pass for the program, by holding the pipe open until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Open(pipe, syscall.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	for page := bytes.Repeat([]byte{filler}, 512); err == nil; {
		_, err = syscall.Write(fd, page)
	}
	if errors.Is(err, syscall.EAGAIN) {
		err = nil
	}
	return errors.Join(err, syscall.Close(fd))
}

// meet opens one end of the pipe at the plan's path, which waits for the program to open the other.
func (g *gap) meet(mode int) *os.File {
	g.t.Helper()
	var file *os.File
	opened := make(chan error, 1)
	go func() {
		var err error
		file, err = os.OpenFile(g.t.planFile(), mode, 0)
		opened <- err
	}()
	select {
	case err := <-opened:
		g.t.must(err)
	case <-g.done:
		g.t.Fatalf("%s\nIt ended without opening the plan, so the fault never struck", g.result)
	}
	return file
}

// shut fails the write of the receipt, and leaves the plan as it was.
func (g *gap) shut(codes ...int) result {
	g.t.Helper()
	g.t.must(g.pipe.Close())
	r := g.t.wait(g.process, codes...)
	g.t.must(errors.Join(os.Remove(g.t.planFile()), os.WriteFile(g.t.planFile(), g.plan, 0o644)))
	return r
}

// drain lets the receipt through.
func (g *gap) drain(codes ...int) result {
	g.t.Helper()
	text, err := io.ReadAll(g.pipe)
	g.t.must(err)
	text = bytes.TrimLeft(text, string(rune(filler)))
	if len(text) > 0 {
		g.plan = text
	}
	return g.shut(codes...)
}
