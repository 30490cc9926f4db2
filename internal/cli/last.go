package cli

// The last recording is what `gotoll report` and `gotoll tune` read when they are given no file.

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/detect"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/process"
	"gotoll/internal/workflow/pipeline"
)

// In gotoll's cache:
const (
	lastFile = "last.toll"
	// outdatedMark says that a later run than lastFile's could not be saved. It is empty, so a full disk still takes it.
	outdatedMark = "last.outdated"
)

// In a command's scratch folder:
const (
	recordingFolder = "recording" // where its recording is made
	noSourceMark    = "no-source" // is there under --no-source, which holds for a rescue too
)

// saveLast makes a recording the last one, and returns its path. After an error the one before is still there.
func saveLast(folder recording.Dir) (path string, err error) {
	cache, err := scratch.Cache()
	if err != nil {
		return "", err
	}
	path = filepath.Join(cache, lastFile)
	if err := scratch.WriteFile(path, folder.Seal); err != nil {
		markLastOutdated()
		return "", err
	}
	os.Remove(filepath.Join(cache, outdatedMark))
	return path, nil
}

// markLastOutdated keeps the last recording from passing for a run that could not be saved.
// If even that fails, the date that comes with its report must do.
func markLastOutdated() {
	if cache, err := scratch.Cache(); err == nil {
		_ = os.WriteFile(filepath.Join(cache, outdatedMark), nil, 0o600)
	}
}

// loadLast reads the last recording, or a later one of a gotoll that was killed. It tells notes when that was made.
func loadLast(o detect.Options, notes io.Writer) (*model.Recording, pipeline.Source, error) {
	cache, err := scratch.Cache()
	if err != nil {
		return nil, pipeline.Source{}, err
	}
	last := filepath.Join(cache, lastFile)
	saved, outdated := modTime(last), modTime(filepath.Join(cache, outdatedMark))

	if dir, began := latestOrphan(); began.After(saved) && began.After(outdated) {
		if rec, source := rescue(dir); rec != nil {
			fmt.Fprintf(notes, "gotoll: this is the run of %s, whose gotoll was killed\n", began.Format(time.DateTime))
			return rec, source, nil
		}
	}
	switch {
	case saved.IsZero():
		err = usagef("there is no last recording; make one with `gotoll run` or `gotoll test`, or name a file")
	case !outdated.IsZero():
		err = usagef("the last run, of %s, could not be saved; free some space and run it again. An earlier one, of %s, is in %s",
			outdated.Format(time.DateTime), saved.Format(time.DateTime), last)
	}
	if err != nil {
		return nil, pipeline.Source{}, err
	}
	fmt.Fprintf(notes, "gotoll: this is the last recording, of %s\n", saved.Format(time.DateTime))
	return loadFiles([]string{last}, o)
}

// modTime returns the zero time for a file that is not there.
func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// latestOrphan returns the scratch folder of the latest gotoll that was killed while it recorded.
func latestOrphan() (dir string, began time.Time) {
	for _, orphan := range scratch.Orphans() {
		if t := modTime(filepath.Join(orphan, recordingFolder)); t.After(began) {
			dir, began = orphan, t
		}
	}
	return dir, began
}

// rescue returns the recording in the scratch folder of a gotoll that was killed, or nil if it measured nothing.
func rescue(dir string) (*model.Recording, pipeline.Source) {
	rec, err := recording.Dir(filepath.Join(dir, recordingFolder)).Open()
	if err != nil {
		return nil, pipeline.Source{}
	}
	files, _ := process.Rescue(dir, func(c *model.Capture) error {
		rec.Captures = append(rec.Captures, c)
		return nil
	})
	if len(rec.Captures) == 0 {
		return nil, pipeline.Source{}
	}
	if _, err := os.Stat(filepath.Join(dir, noSourceMark)); err == nil {
		return rec, pipeline.Source{}
	}
	return rec, pipeline.Source{Files: files}
}
