package process

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/measure/probe"
)

// A trail is a note that leads a later gotoll to a program's counters, for the program goes on
// counting if the gotoll that started it is killed.
type trail struct {
	Name, Counters   string
	GOGC, GOMEMLIMIT string
	Program          Program // without its environment, which may hold secrets
	Binary           origin.Binary
}

// env returns what the trail keeps of the program's environment.
func (t trail) env() []string { return []string{"GOGC=" + t.GOGC, "GOMEMLIMIT=" + t.GOMEMLIMIT} }

const trailPattern = "trail-*.json"

// leaveTrail returns the trail's path. Without one, only a rescue fails.
func (w *probeWatcher) leaveTrail() string {
	env := w.run.cmd.Env
	t := trail{w.run.name, w.dir, lookupEnv(env, "GOGC"), lookupEnv(env, "GOMEMLIMIT"), w.run.program, w.binary}
	t.Program.Env, t.Program.Args = nil, nil
	if t.Program.TrailDir == "" {
		return ""
	}
	f, err := os.CreateTemp(t.Program.TrailDir, trailPattern)
	if err != nil {
		return ""
	}
	defer f.Close()
	json.NewEncoder(f).Encode(t)
	return f.Name()
}

// Rescue passes on the captures of the programs that had a TrailDir when their
// gotoll was killed, and returns what Result.Files would hold. It changes no file.
func Rescue(trailDir string, keep func(*model.Capture) error) (files map[string]string, err error) {
	files = map[string]string{}
	names, _ := fs.Glob(os.DirFS(trailDir), trailPattern) // the folder's own name is no pattern
	for _, name := range names {
		var t trail
		data, _ := os.ReadFile(filepath.Join(trailDir, name))
		if json.Unmarshal(data, &t) != nil {
			continue
		}
		folder, openErr := probe.OpenFolder(t.Counters)
		if openErr != nil {
			continue
		}
		run := &Run{program: t.Program, name: t.Name, meter: newMeter(), cmd: &exec.Cmd{Env: t.env()}}
		w := newProbeWatcher(run, t.Binary, t.Counters, folder, keep)
		w.isGuest = true
		more, finishErr := w.finish(func(c *model.Capture) {
			c.Name, c.Kind, c.Series = t.Name, model.Process, nil
			c.End.Running = !w.root.status.Exited && w.root.meter.alive
			c.Limit("gotoll was killed during this run. These figures are from the program's own counters, " +
				"which lack its exit status and its totals over time.")
		})
		maps.Copy(files, more)
		err = errors.Join(err, finishErr)
	}
	return files, err
}
