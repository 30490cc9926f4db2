package process

import (
	"cmp"
	"errors"
	"fmt"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/measure/probe"
)

// A watcher gathers what a process says of its runtime: a probeWatcher from its counters, or a
// traceWatcher from its GC log. Until the process has exited, it is called with Run.mu held.
type watcher interface {
	// poll is called from time to time, and before each of the others.
	poll()
	// beforeWindow does what must not count in the window.
	beforeWindow()
	openWindow() error
	closeWindow() error
	// glance copies what the next poll may change, and leaves the rest of the work to its result.
	glance() Glance
	// finish passes on the captures. Each of the program's own goes through complete.
	finish(complete func(*model.Capture)) (files map[string]string, err error)
}

// watch chooses the best watcher that the executable allows. Abandon frees it if the program does not start.
func (r *Run) watch(binary origin.Binary, o Options) (w watcher, abandon func(), err error) {
	err = probe.Check(r.program.Path)
	switch {
	case err == nil:
		return watchProbes(r, binary, o.Keep)
	case errors.Is(err, probe.ErrUnprobed), errors.Is(err, probe.ErrOtherLayout):
		why := r.program.Unprobed
		if why == "" {
			why = fmt.Sprintf("%v; build it with `gotoll build`, or give `gotoll run` its package", err)
		}
		return watchTrace(r, binary, why, o.Keep)
	default:
		return nil, nil, err
	}
}

// describe fills in what a binary's build information says.
func describe(c *model.Capture, binary origin.Binary) {
	c.Package = binary.Package()
	settings := map[string]string{}
	for _, s := range binary.Build.Settings {
		settings[s.Key] = s.Value
	}
	if settings["GOOS"] != "" {
		c.Platform = settings["GOOS"] + "/" + settings["GOARCH"]
	}
	if c.Revision.Digests != nil {
		c.Revision.Commit = cmp.Or(c.Revision.Commit, settings["vcs.revision"])
	}
	c.Race = c.Race || settings["-race"] == "true"
}
