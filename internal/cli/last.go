package cli

import (
	"os"
	"path/filepath"
	"time"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/code/annotate"
	"gotoll/internal/core/model"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/process"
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

// rescue returns the recording of the latest gotoll that was killed, if it began after a time and measured anything.
func rescue(after time.Time) *model.Recording {
	latest := ""
	for _, dir := range scratch.Orphans() {
		if info, err := os.Stat(filepath.Join(dir, recordingFolder)); err == nil && info.ModTime().After(after) {
			latest, after = dir, info.ModTime()
		}
	}
	rec, err := recording.Open(filepath.Join(latest, recordingFolder))
	if latest == "" || err != nil {
		return nil
	}
	files, _ := process.Rescue(latest, func(c *model.Capture) error {
		rec.Captures = append(rec.Captures, c)
		return nil
	})
	if len(rec.Captures) == 0 {
		return nil
	}
	if _, err := os.Stat(filepath.Join(latest, noSourceMark)); err == nil {
		return rec
	}
	rec.Sources = annotate.Sources(annotate.HotLines(bill.Report(rec)), func(name string) ([]byte, error) { return os.ReadFile(files[name]) })
	return rec
}
