package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gotoll/internal/input/recording"
	"gotoll/internal/render/layout"
	"gotoll/internal/workflow/agent"
)

func mcpCommand() command {
	return command{
		name: "mcp", summary: "serve measure, report, explain, prove and fix to a coding agent",
		details: "It speaks the Model Context Protocol on standard input and output; start it in your module. " +
			"No tool writes to your tree, takes a shell command, or sends load beyond loopback. " +
			"The tools do build and run your module's code, with the agent's patches.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			return func(ctx context.Context, args []string) (int, error) {
				if words, err := parseFlags(flags, args); err != nil || len(words) > 0 {
					return 0, cmp.Or(err, usagef("mcp takes no arguments; an agent's client starts it as `gotoll mcp`"))
				}
				return 0, serveMCP(ctx, std)
			}
		},
	}
}

const instructions = "gotoll tells where a Go program's CPU, memory and latency go, by line, and whether a change helps. " +
	"Call measure on a benchmark or a program, and explain on a line or function that costs much. Write a patch, but do not apply it yet: " +
	"give it to prove, which runs the tests and measures it against the files as they are. Apply it only if the verdict is better. " +
	"In figures, ≈ marks a sampled number and ~ a modelled one; the rest is counted."

// A toolServer serves the jobs of one session.
type toolServer struct {
	*mcp.Server
	life context.Context
	// turn is held by the job that is running. Two at once would spoil each other's timings.
	turn chan struct{}
}

func serveMCP(ctx context.Context, std Streams) error {
	ctx, end := context.WithCancel(ctx)
	session := new(agent.Session)
	s := &toolServer{
		Server: mcp.NewServer(&mcp.Implementation{Name: "gotoll", Version: recording.Version()}, &mcp.ServerOptions{Instructions: instructions}),
		life:   ctx, turn: make(chan struct{}, 1),
	}
	addTool(s, "measure", session.Measure, "Build and run Go benchmarks, tests or a program once, with probes in the runtime. "+
		"Returns the totals, the findings with their source lines, escape reasons and remedies, and the other hot lines.")
	addTool(s, "report", session.Report, "The same result for files: a gotoll recording, a pprof profile, an execution trace, "+
		"a gctrace log or a goroutine dump. Without files, it gives an earlier result again, or one subject of it.")
	addTool(s, "explain", session.Explain, "The detail of one line or function in a recording: its costs, what it allocates, "+
		"why the compiler puts that on the heap, what it calls, and who calls it.")
	addTool(s, "prove", session.Prove, "Measure whether a patch helps, without applying it. Runs the affected tests, compares the output, "+
		"and times both sides in shuffled pairs, for up to a minute. The verdict is better, worse, mixed, no-difference or inconclusive.")
	addTool(s, "fix", session.Fix, "Try gotoll's own safe edits at the lines that allocate most, test and measure them, "+
		"and return those that help as a diff. It takes minutes, and writes nothing.")

	err := s.Run(ctx, &mcp.IOTransport{Reader: endingReader{std.In, end}, Writer: unclosed{std.Out}})
	end()
	s.turn <- struct{}{} // once the job that was running has ended its processes
	session.Close()
	if errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// An endingReader calls end when the client has gone, as the SDK would wait for a running job to finish.
type endingReader struct {
	io.Reader
	end func()
}

func (r endingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		r.end()
	}
	return n, err
}

func (endingReader) Close() error { return nil }

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func addTool[In, Out any](s *toolServer, name string, job func(context.Context, In, agent.Progress) (Out, error), description string) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "report" || name == "explain", DestructiveHint: new(false), OpenWorldHint: new(false)}}
	mcp.AddTool(s.Server, tool, func(ctx context.Context, request *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		progress, stop := reportProgress(ctx, request)
		defer stop()
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return nil, out, ctx.Err()
		}
		if out, err = job(ctx, in, progress); err != nil {
			err = errors.New(layout.Cut(layout.CleanLines(err.Error()), 3000))
		}
		return nil, out, err
	})
}

// reportProgress sends each new status to a client that asked for that, and repeats the last, so that its call does not time out.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (progress agent.Progress, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func(string) {}, func() {}
	}
	statuses, done := make(chan string, 16), make(chan struct{})
	go func() {
		defer close(done)
		status, open := "waiting for an earlier call to end", true
		for n := 1.0; ; n++ {
			select {
			case status, open = <-statuses:
			case <-time.After(5 * time.Second):
			}
			if !open {
				return
			}
			request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: n, Message: status})
		}
	}()
	progress = func(status string) {
		select {
		case statuses <- status:
		default: // the client is slow to read
		}
	}
	return progress, func() {
		close(statuses)
		<-done
	}
}
