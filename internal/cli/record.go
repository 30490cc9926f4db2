package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"gotoll/internal/core/model"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/recording"
	"gotoll/internal/workflow/pipeline"
)

const recordFlag = "record"

// A recorder holds what run, test and attach share: it saves a recording, reports on it and checks its budgets.
type recorder struct {
	out      *output
	record   string
	noSource bool
	partial  bool // the folder lacks some of the recording, and must not pass for it
	budgets  *budgets
	page     servedPage
}

func newRecorder(flags *flag.FlagSet, std Streams, to destination) *recorder {
	k := &recorder{out: newLinedOutput(flags, std, to, pprofFormat), budgets: newBudgets(flags)}
	flags.StringVar(&k.record, recordFlag, "", "keep the recording in `FILE.toll`")
	flags.BoolVar(&k.noSource, "no-source", false, "leave the text of source lines out of the recording and the report")
	return k
}

// check finds out before any work whether the results can be kept.
func (k *recorder) check() error {
	return errors.Join(k.budgets.needNoBase(), k.out.check(), k.out.checkBeside(recordFlag, k.record))
}

func (k *recorder) start(dir string, command []string) (recording.Dir, error) {
	folder, err := recording.Create(filepath.Join(dir, recordingFolder), command)
	if err == nil && k.noSource {
		err = os.WriteFile(filepath.Join(dir, noSourceMark), nil, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot start a recording (%w); free some space or set TMPDIR", err)
	}
	return folder, nil
}

// allowed returns as much of the source as the flags let a report use.
func (k *recorder) allowed(source pipeline.Source) pipeline.Source {
	if k.noSource {
		return pipeline.Source{}
	}
	return source
}

// finish saves and shows whatever it can of a recording that was read from a
// folder, even after an interruption. The status is the budgets'.
func (k *recorder) finish(ctx context.Context, folder recording.Dir, rec *model.Recording, source pipeline.Source) (status int, err error) {
	r := pipeline.Report(context.WithoutCancel(ctx), rec, k.allowed(source))
	var sourcesErr error
	if !k.noSource {
		sourcesErr = folder.SetSources(rec.Sources)
	}
	saveErr := k.save(folder, rec)
	if k.out.destination == toStderr && k.out.format == "text" && k.out.path == "" && isTerminal(k.out.std.Err) {
		fmt.Fprintln(k.out.std.Err) // to part the report from the program's output
	}
	status = k.budgets.check(r)
	if err := errors.Join(sourcesErr, saveErr, k.out.writeReport(r, rec), k.page.finish(r, rec)); err != nil {
		return 0, err
	}
	return status, nil
}

// save seals the recording as the last one, and where --record says.
func (k *recorder) save(folder recording.Dir, rec *model.Recording) error {
	if k.partial {
		markLastOutdated()
		return nil
	}
	var last string
	var lastErr error
	if len(rec.Captures) > 0 {
		last, lastErr = saveLast(folder)
	}
	if k.record == "" {
		if lastErr != nil {
			fmt.Fprintf(k.out.notes(), "gotoll: the recording was not kept for `gotoll report`: %v\n", lastErr)
		}
		return nil
	}
	err := scratch.WriteFile(k.record, folder.Seal)
	switch {
	case err == nil:
		return nil
	case last != "":
		return fmt.Errorf("cannot write %s: %w; the recording is in %s until the next run", k.record, err, last)
	}
	return fmt.Errorf("cannot write %s: %w", k.record, err)
}
