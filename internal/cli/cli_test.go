package cli

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotoll/internal/input/recording"
)

// A call is what one gotoll gave.
type call struct {
	status         int
	stdout, stderr string
}

func gotoll(stdin io.Reader, line string) call {
	var stdout, stderr strings.Builder
	status := Main(strings.Fields(line), stdin, &stdout, &stderr)
	return call{status, stdout.String(), stderr.String()}
}

// expect checks the status, and that a stream holds some words.
func (c call) expect(t *testing.T, status int, stream, words string) {
	t.Helper()
	if c.status != status || !strings.Contains(stream, words) {
		t.Errorf("want status %d and %q, got %d\nstdout: %.600s\nstderr: %s", status, words, c.status, c.stdout, c.stderr)
	}
}

func TestWrongCallsNameTheNextStep(t *testing.T) {
	enterInputs(t)
	for line, want := range map[string]string{
		"":                              "Commands:",
		"rnu .":                         "did you mean run?",
		"run --fromat json .":           "did you mean --format?",
		"run":                           "nothing to run",
		"run --format xml .":            "the formats are",
		"run --record nowhere/r.toll .": "nowhere/r.toll cannot be written",
		"run --record r --out ./r .":    "--record and --out both name",
		"run --budget gc.cycles<=+5% .": "relative to a base",
		"run --trace-stacks 5 .":        "write --trace-stacks=5",
		"prove --env A=1":               "needs a workload",
		"prove run .":                   "give one of --base",
		"report missing.toll":           "no such file",
		"report":                        "no last recording",
		"report --out logs/gaps.log logs/gaps.log": "would replace the input",
		"help gc.cycle": "did you mean gc.cycles?",
	} {
		t.Run(line, func(t *testing.T) {
			c := gotoll(nil, line)
			c.expect(t, exitUsage, c.stderr, want)
		})
	}
}

func TestMainUsesTheStreamsThatItIsGiven(t *testing.T) {
	enterInputs(t)
	log, err := os.Open("logs/gctrace.log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	c := gotoll(io.MultiReader(log), "report --format json --budget gc.cycles<=1 -")
	c.expect(t, exitBroken, c.stdout, `"gc.cycles"`)

	c = gotoll(nil, "version")
	c.expect(t, exitFine, c.stderr, "probes for Go ")
	if c.stdout != "gotoll "+recording.Version()+"\n" {
		t.Errorf("version printed %q", c.stdout)
	}
}

func TestHelpExplainsEveryTopicAndFlag(t *testing.T) {
	for _, topic := range topics() {
		if c := gotoll(nil, "help "+topic); c.status != exitFine || c.stdout == "" {
			t.Errorf("help %s: status %d, %q", topic, c.status, c.stderr)
		}
	}
	for _, command := range commands() {
		help := gotoll(nil, command.name+" -h").stdout
		command.declaredFlags().VisitAll(func(f *flag.Flag) {
			if f.Usage != "" && !strings.Contains(help, "--"+f.Name) {
				t.Errorf("the help of %s lacks --%s", command.name, f.Name)
			}
		})
	}
}

func TestCompletion(t *testing.T) {
	for typed, want := range map[string]string{
		"f": "fix fleet", "run --rec": "--record", "prove -pa": "-patch", "fix --write r": "run",
		"report --format = m": "markdown", "test --budget gc.cy": "gc.cycles", "run ./": "",
	} {
		if got := strings.Join(strings.Fields(gotoll(nil, completeCommand+" "+typed).stdout), " "); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestTheLastRecordingIsDatedAndNeverPassesForALaterRun(t *testing.T) {
	enterInputs(t)
	last := filepath.Join(os.Getenv("GOTOLL_CACHE"), lastFile)
	if err := os.Rename("rules/healthy.toll", last); err != nil {
		t.Fatal(err)
	}
	made := time.Date(2030, 1, 2, 3, 4, 5, 0, time.Local)
	os.Chtimes(last, made, made)
	c := gotoll(nil, "report")
	c.expect(t, exitFine, c.stderr, "the last recording, of 2030-01-02 03:04:05")

	if _, err := saveLast("no such folder"); err == nil {
		t.Fatal("a recording that cannot be read was saved")
	}
	c = gotoll(nil, "report")
	c.expect(t, exitUsage, c.stderr, "An earlier one, of 2030-01-02 03:04:05, is in "+last)
	c = gotoll(nil, "report "+last)
	c.expect(t, exitFine, c.stdout, "CPU")

	folder, err := recording.Create(t.TempDir(), []string{"run", "./later"})
	if err == nil {
		_, err = saveLast(folder)
	}
	if err != nil {
		t.Fatal(err)
	}
	made = made.Add(time.Hour)
	os.Chtimes(last, made, made)
	if c := gotoll(nil, "report"); !strings.Contains(c.stderr, "the last recording, of 2030-01-02 04:04:05") {
		t.Errorf("after a run was saved again: %s", c.stderr)
	}
}
