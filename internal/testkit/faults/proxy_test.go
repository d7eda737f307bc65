//go:build unix && heavy

package faults

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// phase is where a statement is when the proxy holds it.
type phase string

const (
	// before: the program has sent it, and the server has not seen it.
	before phase = "before"
	// during: the server has just been sent it, and its reply is withheld.
	during phase = "during"
	// after: the server has finished it, and its reply is withheld.
	after phase = "after"
)

// point is a place in a run. Its statements are numbered from 0.
type point struct {
	step  int
	phase phase
}

// stop is a run held at a point.
type stop struct {
	point
	sql string
	// backend is the id of the server's process.
	backend uint32
}

// tap holds one connection at every point, until it is resumed or let go.
type tap struct {
	stops        chan stop
	resume, free chan struct{}
	letGo        func()
}

func (t *tap) hold(at stop) {
	if t == nil {
		return
	}
	select {
	case t.stops <- at:
		select {
		case <-t.resume:
		case <-t.free:
		}
	case <-t.free:
	}
}

// proxy relays one statement and its reply at a time. It holds only those of the simple protocol, which is all that a repair uses.
type proxy struct {
	listener net.Listener
	server   string

	mutex   sync.Mutex
	open    []net.Conn
	next    *tap
	cancels int
}

func newProxy(t *testing.T, server string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{listener: listener, server: server}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// tapNext taps the next session to connect.
func (p *proxy) tapNext() *tap {
	t := &tap{stops: make(chan stop), resume: make(chan struct{}), free: make(chan struct{})}
	t.letGo = sync.OnceFunc(func() { close(t.free) })
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.next = t
	return t
}

// drop cuts every connection on both sides. What was being held is never delivered.
func (p *proxy) drop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, conn := range p.open {
		_ = conn.Close() // Most have ended already.
	}
	p.open, p.next = nil, nil
}

// cancelled counts the requests to cancel a statement.
func (p *proxy) cancelled() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.cancels
}

// admit notes a connection, and returns its tap if it has one.
func (p *proxy) admit(client, server net.Conn, startup []byte) (t *tap) {
	const cancelRequest = 80877102
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.open = append(p.open, client, server)
	if binary.BigEndian.Uint32(startup[4:]) == cancelRequest {
		p.cancels++
		return nil
	}
	t, p.next = p.next, nil
	return t
}

// serve ends at the first error on either side, which the other side then sees as a lost connection.
func (p *proxy) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	request, err := readMessage(client, 0)
	if err != nil {
		return
	}
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	tapped, replies := p.admit(client, server, request), bufio.NewReader(server)
	var at stop
	for err == nil {
		hold := func(phase) {}
		if request[0] == 'Q' {
			at.sql = strings.TrimSuffix(string(request[5:]), "\x00")
			hold = func(phase phase) { at.phase = phase; tapped.hold(at) }
		}
		hold(before)
		if _, err := server.Write(request); err != nil {
			return
		}
		hold(during)
		reply, lost := readReply(replies, &at.backend)
		hold(after)
		if _, err := client.Write(reply); err != nil || lost != nil {
			return
		}
		if request[0] == 'Q' {
			at.step++
		}
		request, err = readRequest(client)
	}
}

// readRequest reads until it is the server's turn, which in the extended protocol takes several messages.
func readRequest(client io.Reader) (request []byte, err error) {
	const parseBindDescribeExecute = "PBDE"
	for {
		message, err := readMessage(client, 1)
		request = append(request, message...)
		if err != nil || !strings.Contains(parseBindDescribeExecute, string(message[:1])) {
			return request, err
		}
	}
}

// readReply reads until it is the client's turn.
func readReply(server io.Reader, backend *uint32) (reply []byte, err error) {
	const authenticated, lastOfSASL = 0, 12
	for {
		message, err := readMessage(server, 1)
		if err != nil {
			return reply, err
		}
		reply = append(reply, message...)
		switch message[0] {
		case 'K':
			*backend = binary.BigEndian.Uint32(message[5:])
		case 'R':
			if code := binary.BigEndian.Uint32(message[5:]); code != authenticated && code != lastOfSASL {
				return reply, nil
			}
		case 'Z':
			return reply, nil
		}
	}
}

// readMessage reads a type of one byte, which a connection's first message lacks, a length and a body.
func readMessage(r io.Reader, typeBytes int) ([]byte, error) {
	head := make([]byte, typeBytes+4)
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint32(head[typeBytes:])-4)
	_, err := io.ReadFull(r, body)
	return append(head, body...), err
}
