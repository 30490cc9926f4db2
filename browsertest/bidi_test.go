package browsertest

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// The default is long, as the tests must pass on a busy machine.
var patience = flag.Duration("patience", 3*time.Minute, "how long to wait for a browser or a page")

// An object is one of JSON.
type object = map[string]any

// A session is a connection to a browser by WebDriver BiDi, the protocol that Chromium and Firefox share.
// It takes one command at a time.
type session struct {
	conn    *websocket.Conn
	lastID  int
	replies chan message

	mu       sync.Mutex
	console  []string // what pages have logged or thrown
	requests []string // the URLs that they have asked for
}

// A message is a reply to a command, or an event.
type message struct {
	ID             int
	Result         json.RawMessage
	Error, Message string

	Method string
	Params struct {
		Text    string
		Request struct{ URL string }
	}
}

// connect starts a session with the driver at a WebSocket's URL.
func connect(url string, capabilities object) (*session, error) {
	ctx, cancel := context.WithTimeout(context.Background(), *patience)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, url, nil)
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	s := &session{conn: conn, replies: make(chan message, 1)}
	go s.read()
	return s, s.call("session.new", object{"capabilities": object{"alwaysMatch": capabilities}}, nil)
}

func (s *session) read() {
	defer close(s.replies)
	for {
		var m message
		if wsjson.Read(context.Background(), s.conn, &m) != nil {
			return
		}
		if m.Method == "" {
			s.replies <- m
			continue
		}
		s.mu.Lock()
		if m.Method == "log.entryAdded" {
			s.console = append(s.console, m.Params.Text)
		} else if url := m.Params.Request.URL; !strings.HasPrefix(url, "data:") {
			s.requests = append(s.requests, url)
		}
		s.mu.Unlock()
	}
}

// call runs a command, and decodes its result unless that is nil.
func (s *session) call(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), *patience)
	defer cancel()
	s.lastID++
	if err := wsjson.Write(ctx, s.conn, object{"id": s.lastID, "method": method, "params": params}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s: the browser does not answer", method)
		case reply, open := <-s.replies:
			switch {
			case !open:
				return fmt.Errorf("%s: the browser has gone", method)
			case reply.ID != s.lastID:
				continue // the late answer to an earlier command
			case reply.Error != "":
				return fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
			case result == nil:
				return nil
			}
			return json.Unmarshal(reply.Result, result)
		}
	}
}

// takeEvents returns what the pages have logged and asked for since it was last called.
func (s *session) takeEvents() (console, requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	console, requests = s.console, s.requests
	s.console, s.requests = nil, nil
	return console, requests
}
