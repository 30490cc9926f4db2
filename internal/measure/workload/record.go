package workload

import (
	"context"
	"os"

	"golang.org/x/term"

	"gotoll/internal/core/model"
	"gotoll/internal/host/signals"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/process"
)

// An Outcome is how a recorded workload ended. It holds even with an error.
type Outcome struct {
	Status int // 128+n for signal n
	// Files gives the place on this machine of each source file of the user's in the recording.
	Files map[string]string
	// Unsaved are the captures that the recording had no room for.
	Unsaved []*model.Capture
}

// Record builds and runs the workload in the foreground, on the given
// streams and gotoll's own signals. Cancelling the context stops only the build,
// and a load.
func (b *Builder) Record(ctx context.Context, rec recording.Dir, std process.Streams) (Outcome, error) {
	if b.Verb == Test {
		return b.recordTests(ctx, rec, std)
	}
	programs, err := b.Programs(ctx, std.Err)
	if err != nil {
		return Outcome{}, err
	}
	b.Ran = programs[0].Path
	var unsaved []*model.Capture
	options := process.Options{Streams: std, Watch: b.Watch, Keep: func(c *model.Capture) error {
		err := rec.Add(c)
		if err != nil {
			unsaved = append(unsaved, c)
		}
		return err
	}}
	if b.Load != nil {
		if in, ok := std.In.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
			options.In = nil // outside the foreground group, a read would suspend it
		}
		result, err := b.Load.Drive(ctx, programs[0], options, std.Err)
		return Outcome{result.Status, result.Files, unsaved}, err
	}
	relay := signals.Start()
	defer relay.Stop()
	run, err := process.Start(programs[0], options)
	if err != nil {
		return Outcome{}, err
	}
	relay.To(run.Process())
	result, err := run.Wait(nil)
	return Outcome{result.Status, result.Files, unsaved}, err
}
