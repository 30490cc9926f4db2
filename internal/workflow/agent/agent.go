// Package agent is gotoll's jobs as a coding agent asks for them: short results, and no way to write
// to the user's tree, to run a command, or to send load to another machine. Package cli serves them over MCP.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/report"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/detect"
	"gotoll/internal/workflow/pipeline"
	"gotoll/internal/workflow/prove"
)

// A Session keeps the latest recordings, so that later calls can look into them. It does one job at a time.
type Session struct {
	kept []*kept // the latest last
	made int
}

// A kept is a recording with its report, and the build that can still be asked about its lines.
type kept struct {
	id     string
	rec    *model.Recording
	source pipeline.Source
	report *report.Report
	dir    string // its scratch folder
}

const mostKept = 4

// Progress tells the agent what a long job is doing.
type Progress func(status string)

// Close removes what the session has made.
func (s *Session) Close() {
	for _, k := range s.kept {
		os.RemoveAll(k.dir)
	}
}

// keep reports on a recording that fill makes in a new scratch folder.
func (s *Session) keep(ctx context.Context, fill func(k *kept) error) (*Brief, error) {
	dir, err := scratch.Temp()
	if err != nil {
		return nil, err
	}
	k := &kept{dir: dir}
	if err := fill(k); err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	s.made++
	k.id, k.report = fmt.Sprint("r", s.made), pipeline.Report(ctx, k.rec, k.source)
	if s.kept = append(s.kept, k); len(s.kept) > mostKept {
		os.RemoveAll(s.kept[0].dir)
		s.kept = s.kept[1:]
	}
	return briefOf(k), nil
}

// find returns the recording with an id, or the latest for "".
func (s *Session) find(id string) (*kept, error) {
	if len(s.kept) == 0 {
		return nil, errors.New("there is no recording yet; call measure, or report with files")
	}
	i := slices.IndexFunc(s.kept, func(k *kept) bool { return k.id == id })
	if id == "" {
		i = len(s.kept) - 1
	}
	if i < 0 {
		return nil, fmt.Errorf("there is no recording %q; the last %d are kept, and the latest is %s", id, mostKept, s.kept[len(s.kept)-1].id)
	}
	return s.kept[i], nil
}

// Measure runs a workload once, with probes.
func (s *Session) Measure(ctx context.Context, in Workload, progress Progress) (*Brief, error) {
	w, err := in.parse()
	if err != nil {
		return nil, err
	}
	return s.keep(ctx, func(k *kept) error {
		progress("building with probes")
		built, outcome, err := prove.Record(ctx, w, prove.Options{Dir: k.dir, Notes: io.Discard, Progress: progress})
		if err != nil {
			return err
		}
		progress("reading the hot lines")
		k.rec, k.source = outcome.Recording, pipeline.Source{Files: outcome.Files, Build: built.Builder, Inspect: true}
		return nil
	})
}

// Files asks for a report.
type Files struct {
	Files     []string `json:"files,omitempty" jsonschema:"paths of recordings (.toll), pprof profiles, traces, gctrace logs or goroutine dumps; with none, it is the report on the recording"`
	Recording string   `json:"recording,omitempty" jsonschema:"the id from an earlier result; by default the latest"`
	Subject   string   `json:"subject,omitempty" jsonschema:"without files: a part of a benchmark's or process's name, to report on that alone"`
}

// Report reads some files, or repeats an earlier result.
func (s *Session) Report(ctx context.Context, in Files, _ Progress) (*Brief, error) {
	if len(in.Files) == 0 {
		k, err := s.find(in.Recording)
		if err != nil {
			return nil, err
		}
		part := *k
		part.report = new(*k.report)
		part.report.Subjects = slices.DeleteFunc(slices.Clone(k.report.Subjects), func(s *report.Subject) bool {
			return !strings.Contains(s.Name, in.Subject)
		})
		if len(part.report.Subjects) == 0 {
			return nil, fmt.Errorf("%s has no subject whose name holds %q", k.id, in.Subject)
		}
		return briefOf(&part), nil
	}
	for _, name := range in.Files {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() { // /dev/stdin is the protocol's
			return nil, fmt.Errorf("%s is not a file; give a path from the server's working folder, or an absolute one", name)
		}
	}
	return s.keep(ctx, func(k *kept) (err error) {
		cwd, _ := os.Getwd()
		ws := origin.FindWorkspace(cwd)
		k.rec, k.source.Files, err = detect.Load(in.Files, detect.Options{Stdin: strings.NewReader(""), Workspace: ws})
		if err == nil && pipeline.LacksSource(k.rec, ws) {
			k.source = pipeline.FromTree(ctx, k.rec, ws, k.dir)
		}
		return err
	})
}
