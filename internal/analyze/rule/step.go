package rule

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A step is what the user does next to try a remedy: a gotoll command on the measured workload.
type step struct {
	kind      stepKind
	settings  []string // for proveSettings those of the environment, each NAME=VALUE; for spendMemory the size
	otherwise *step    // for spendMemory, where the workload is no program of the user's
}

type stepKind int

const (
	proveEdit     stepKind = iota // the user makes an edit, and gotoll prove measures it
	runFix                        // gotoll fix makes the edit and measures it
	spendMemory                   // gotoll fix does, with leave to use more memory
	proveSettings                 // gotoll prove measures other settings
	runTune                       // gotoll tune looks for settings
	measureAgain                  // the user changes something outside the program, and runs it again
	proveLatency                  // as proveEdit, judged by latency
	tuneLatency                   // as runTune, judged by latency
	takeSnapshots                 // gotoll runs it again with --heap
)

// fixIf returns the step for an edit: gotoll's own if it may have one, and else the user's.
func fixIf(hasEdit bool) step {
	if hasEdit {
		return step{kind: runFix}
	}
	return step{kind: proveEdit}
}

// alwaysStep returns a remedy's next step where that is the same for every case.
func alwaysStep[C any](kind stepKind, settings ...string) func(C) step {
	return func(C) step { return step{kind: kind, settings: settings} }
}

// A guide turns steps into commands, for one subject of a recording.
type guide struct {
	Machine
	rec   *model.Recording
	built bool // gotoll built the subject from source, so an edit can be measured
	timed bool // its load gave a latency to judge by
}

// addNextStep gives a finding its command, as a line for people and as arguments for programs.
func (g guide) addNextStep(f *finding) {
	next := f.next
	if next.kind == runFix && !g.canFix(f.Finding) {
		next.kind = proveEdit
	}
	if next.kind == spendMemory && (!g.hasWorkload() || g.rec.Command[0] != "run") { // a test has no package main
		next = *next.otherwise
	}
	switch {
	case next.kind == proveLatency && !g.timed:
		next.kind = proveEdit
	case next.kind == tuneLatency && !g.timed:
		next.kind = runTune
	case next.kind == proveEdit && f.Rule == LockContention && g.timed:
		next.kind = proveLatency
	}
	first, command := next.words()

	workload, runnable := []string{"run", "./your/program"}, false
	if g.hasWorkload() && (g.built || next.kind != proveEdit && next.kind != proveLatency && next.kind != takeSnapshots) {
		workload, runnable = report.WithHome(g.rec.Command, g.Home)
		if report.IsRedacted(workload) {
			first = append(first, "put back the secret that "+report.Redacted+" stands for")
			runnable = false
		}
	}
	if next.kind == takeSnapshots && !slices.Contains(workload, "--heap") {
		workload = slices.Insert(slices.Clone(workload), 1, "--heap")
	}
	command = append(command, workload...)
	if runnable {
		f.Command = command
	}
	if len(first) > 0 {
		f.TryLead = strings.Join(first, ", ") + ", then:"
	}
	f.TryLine = report.CommandLine(command)
	f.Try = strings.TrimSpace(f.TryLead + " " + f.TryLine)
}

// words returns what the user must do first, and the step's command up to its workload.
func (s step) words() (first, command []string) {
	switch s.kind {
	case runFix:
		return nil, []string{"gotoll", "fix"}
	case spendMemory:
		return nil, []string{"gotoll", "fix", "--memory", s.settings[0]}
	case runTune:
		return nil, []string{"gotoll", "tune"}
	case tuneLatency:
		return nil, []string{"gotoll", "tune", "--latency"}
	case proveLatency:
		return []string{"make the edit"}, []string{"gotoll", "prove", "--latency", "--base", "HEAD"}
	case takeSnapshots:
		return nil, []string{"gotoll"}
	case measureAgain:
		return []string{"make the change"}, []string{"gotoll"}
	case proveSettings:
		command = []string{"gotoll", "prove"}
		for _, setting := range s.settings {
			command = append(command, "--env", setting)
		}
		return nil, command
	}
	return []string{"make the edit"}, []string{"gotoll", "prove", "--base", "HEAD"}
}

// hasWorkload reports whether the recording is of a command that gotoll can run again.
func (g guide) hasWorkload() bool {
	return len(g.rec.Command) > 0 && (g.rec.Command[0] == "run" || g.rec.Command[0] == "test")
}

// canFix reports false if gotoll fix is known to have no edit for a finding.
func (g guide) canFix(f report.Finding) bool {
	if !g.built || f.At == nil {
		return false
	}
	source := g.rec.Sources[f.At.Position()]
	if source != nil && slices.Contains(source.NoEdit, string(f.Rule)) {
		return false
	}
	return g.EditFits == nil || g.EditFits(f)
}
