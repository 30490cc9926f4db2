package cli

import (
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

// In a command's scratch folder:
const (
	recordingFolder = "recording" // where its recording is made
	noSourceMark    = "no-source" // is there under --no-source, which holds for a rescue too
)

func lastRecording() (string, error) {
	cache, err := scratch.Cache()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "last.toll"), nil
}

// loadLast reads the last recording, or a later one of a gotoll that was killed.
func loadLast(o detect.Options) (*model.Recording, pipeline.Source, error) {
	last, err := lastRecording()
	if err != nil {
		return nil, pipeline.Source{}, err
	}
	var saved time.Time
	info, statErr := os.Stat(last)
	if statErr == nil {
		saved = info.ModTime()
	}
	if rec, source := rescue(saved); rec != nil {
		return rec, source, nil
	}
	if statErr != nil {
		return nil, pipeline.Source{}, usagef("there is no last recording; make one with `gotoll run` or `gotoll test`, or name a file")
	}
	return loadFiles([]string{last}, o)
}

// rescue returns the recording of the latest gotoll that was killed, if it began after a time and measured anything.
func rescue(after time.Time) (*model.Recording, pipeline.Source) {
	latest := ""
	for _, dir := range scratch.Orphans() {
		if info, err := os.Stat(filepath.Join(dir, recordingFolder)); err == nil && info.ModTime().After(after) {
			latest, after = dir, info.ModTime()
		}
	}
	rec, err := recording.Open(filepath.Join(latest, recordingFolder))
	if latest == "" || err != nil {
		return nil, pipeline.Source{}
	}
	files, _ := process.Rescue(latest, func(c *model.Capture) error {
		rec.Captures = append(rec.Captures, c)
		return nil
	})
	if len(rec.Captures) == 0 {
		return nil, pipeline.Source{}
	}
	if _, err := os.Stat(filepath.Join(latest, noSourceMark)); err == nil {
		return rec, pipeline.Source{}
	}
	return rec, pipeline.Source{Files: files}
}
