package rule

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A step is what the user does next to try a remedy: a gotoll command on the measured workload.
type step struct {
	kind     stepKind
	settings []string // of the environment, each NAME=VALUE, for proveSettings
}

type stepKind int

const (
	proveEdit     stepKind = iota // the user makes an edit, and gotoll prove measures it
	runFix                        // gotoll fix makes the edit and measures it
	proveSettings                 // gotoll prove measures other settings
	runTune                       // gotoll tune looks for settings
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
	return func(C) step { return step{kind, settings} }
}

// A guide turns steps into commands, for one subject of a recording.
type guide struct {
	Machine
	rec   *model.Recording
	built bool // gotoll built the subject from source, so an edit can be measured
}

// addNextStep gives a finding its command, as a line for people and as arguments for programs.
func (g guide) addNextStep(f *finding) {
	kind := f.next.kind
	if kind == runFix && !g.canFix(f.Finding) {
		kind = proveEdit
	}
	command := []string{"gotoll"}
	switch kind {
	case proveEdit:
		command = append(command, "prove", "--base", "HEAD")
		f.TryLead = "make the edit, then:"
	case runFix:
		command = append(command, "fix")
	case runTune:
		command = append(command, "tune")
	case proveSettings:
		command = append(command, "prove")
		for _, setting := range f.next.settings {
			command = append(command, "--env", setting)
		}
	}

	if g.hasWorkload() && (g.built || kind != proveEdit) {
		command = append(command, g.rec.Command...)
		f.Command = command
	} else {
		command = append(command, "run", "./your/program")
	}
	f.TryLine = report.CommandLine(command)
	f.Try = strings.TrimSpace(f.TryLead + " " + f.TryLine)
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
