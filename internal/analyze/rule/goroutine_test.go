package rule_test

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// The stack probe can fit a Go release that the goroutine probe does not, and no move then has a go statement.
func TestStackGrowthWithoutGoStatements(t *testing.T) {
	c := busyIn(stackOf("runtime.copystack", "main.work"), model.ProbeStack)
	if f := only(t, advised(recordingOf(c)), rule.StackGrowth); f.At.Line != 7 {
		t.Errorf("it is at %+v", f.At)
	}
}

func TestChurnNamesWhatTheLineDoes(t *testing.T) {
	for _, test := range []struct {
		call   string
		remedy report.RemedyID
		says   []string
	}{
		{"time.Sleep", "sleep-less", []string{"sleeping", "!lock", "!their channels"}},
		{"runtime.Gosched", "stop-polling", []string{"yielding", "!lock", "!their channels"}},
		{"sync.(*Mutex).Lock", "split-lock", []string{"on a lock", "!channel"}},
		{"runtime.chansend1", "skip-channel", []string{"seldom switch", "!lock"}},
	} {
		// Goroutines switch 1,000 times, and do a millisecond of work between switches.
		stack := stackOf("runtime.gopark", test.call, "main.work")
		c := busyIn(stack, model.ProbeSched)
		c.CPU = append(c.CPU, busyIn(stackOf("main.work")).CPU...)
		c.Resumes = []model.Timed{{Sample: model.Sample{Stack: stack}, Count: 1000}}
		expect(t, only(t, advised(recordingOf(c)), rule.SchedulerChurn), test.remedy, test.says...)
	}
}

// dumpOf returns the dump of some goroutines in one state. Each call is "function file:line", and the last is the go statement.
func dumpOf(goroutines int, state string, calls ...string) string {
	var stack, dump strings.Builder
	for i, call := range calls {
		function, place, _ := strings.Cut(call, " ")
		if i == len(calls)-1 {
			fmt.Fprintf(&stack, "created by %s in goroutine 1\n\t%s +0x25\n", function, place)
		} else {
			fmt.Fprintf(&stack, "%s()\n\t%s +0x5e\n", function, place)
		}
	}
	for i := range goroutines {
		fmt.Fprintf(&dump, "goroutine %d [%s]:\n%s\n", crc32.ChecksumIEEE([]byte(calls[0]))+uint32(i), state, &stack)
	}
	return dump.String()
}

func TestPileupsGetTheAdviceForWhereTheyWait(t *testing.T) {
	const (
		lock    = "sync.(*Mutex).Lock /sdk/go/src/sync/mutex.go:46"
		read    = "internal/poll.(*FD).Read /sdk/go/src/internal/poll/fd_unix.go:164"
		record  = "main.record /src/shop/main.go:15"
		main    = "main.main /src/shop/main.go:29"
		serve   = "net/http.(*conn).serve /sdk/go/src/net/http/server.go:2044"
		server  = "net/http.(*Server).Serve /sdk/go/src/net/http/server.go:3290"
		reader  = "net/http.(*persistConn).readLoop /sdk/go/src/net/http/transport.go:2261"
		writer  = "net/http.(*persistConn).writeLoop /sdk/go/src/net/http/transport.go:2444"
		dial    = "net/http.(*Transport).dialConn /sdk/go/src/net/http/transport.go:"
		watcher = "net/http.(*connReader).backgroundRead /sdk/go/src/net/http/server.go:690"
		watch   = "net/http.(*connReader).startBackgroundRead /sdk/go/src/net/http/server.go:686"
	)
	writers := dumpOf(600, "select", writer, dial+"1995")
	for name, test := range map[string]struct {
		text   string
		at     string
		remedy report.RemedyID
		says   []string
	}{
		"one mutex": {dumpOf(600, "sync.Mutex.Lock", lock, record, main), "main.go:15",
			"release-lock", []string{"600 goroutines queue for the lock at main.go:15", "started at main.go:29", "!channel"}},
		"handlers at one mutex": {
			dumpOf(600, "sync.Mutex.Lock", lock, record, serve, server) + dumpOf(600, "IO wait", read, watcher, watch), "main.go:15",
			"release-lock", []string{"!IdleTimeout"}},
		"handlers on a channel": {dumpOf(600, "chan send", record, serve, server), "main.go:15", "end-goroutine", []string{"!IdleTimeout"}},
		"a channel":             {dumpOf(600, "chan send", record, main), "main.go:29", "end-goroutine", []string{"stood at main.go:15"}},
		"the network":           {dumpOf(600, "IO wait", read, record, main), "main.go:29", "set-deadline", []string{"!channel"}},
		"idle connections in a dump": {dumpOf(600, "IO wait", read, serve, server), "net/http/server.go:3290",
			"set-server-timeouts", []string{"600 idle connections", "The go statement is in http.(*Server).Serve"}},
		"idle connections in a profile": {testdata(t, "goroutines-idle-connections.txt"), "net/http/server.go:2044",
			"set-server-timeouts", []string{"5,190 idle connections", "IdleTimeout", "!go statement", "!channel"}},
		"stacks that are cut": {testdata(t, "goroutines-cut-stack.txt"), "bufio/bufio.go:113",
			"set-server-timeouts", []string{"Where they started is unknown", "!go statement", "!started in"}},
		"open bodies in a dump": {dumpOf(600, "select", reader, dial+"1994") + writers, "net/http/transport.go:1994",
			"close-body", []string{"1,200 goroutines"}},
		"open bodies in a profile": {testdata(t, "goroutines-no-header.txt"), "net/http/transport.go:2261",
			"close-body", []string{"3,624 goroutines", "!channel"}},
		"a client for each request": {dumpOf(600, "IO wait", read, reader, dial+"1994") + writers, "net/http/transport.go:1994",
			"share-client", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := only(t, advised(pasted(t, test.text)), rule.GoroutinePileup)
			expect(t, f, test.remedy, test.says...)
			if f.At.Position() != test.at {
				t.Errorf("it is at %s, want %s", f.At.Position(), test.at)
			}
		})
	}
}

func TestGoroutinesWithoutStacksAreNotCalledClean(t *testing.T) {
	s := advised(pasted(t, "goroutine profile: total 5000\n"+strings.Replace(testdata(t, "goroutines-no-header.txt"), "1812", "3", 2)))
	if reason := whySkipped(s, rule.GoroutinePileup); !strings.Contains(reason, "could not be read") {
		t.Errorf("the reason is %q, and the findings are %+v", reason, s.Findings)
	}
}
