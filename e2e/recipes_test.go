package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func readYAML(t *testing.T, path string, document any) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, document)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// pullRequest returns a clone of depth one, as CI makes it, of a commit that allocates more at a line.
func pullRequest(t *testing.T) (clone, base, line string) {
	r := newRepository(t)
	base, line = r.git("rev-parse", "HEAD"), r.allocateMore()
	r.commit()
	clone = t.TempDir()
	r.git("clone", "-q", "--depth", "1", "file://"+r.top, clone)
	return clone, base, line
}

func TestAction(t *testing.T) {
	needSlow(t)
	t.Parallel()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Dir string `yaml:"working-directory"`
				Env map[string]string
			}
		}
	}
	readYAML(t, "../action.yml", &action)
	clone, base, line := pullRequest(t)
	temp, top := t.TempDir(), mustAbs(t, "..")
	os.WriteFile(filepath.Join(temp, "gh"), []byte("#!/bin/sh\necho \"$GH_TOKEN $*\" >\"$RUNNER_TEMP/posted\"\ncat \"$5\" >>\"$RUNNER_TEMP/posted\"\n"), 0o777)

	expressions := map[string]string{"github.event.pull_request.number": "7", "inputs.comment == 'true' && github.token || ''": "secret"}
	for name, input := range action.Inputs {
		expressions["inputs."+name] = input.Default
	}
	expressions["inputs.working-directory"], expressions["inputs.comment"] = "lib", "true"
	expand := func(text string) string {
		return regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(text, func(e string) string {
			value, known := expressions[e[4:len(e)-3]]
			if !known {
				t.Fatalf("the test does not know %s", e)
			}
			return value
		})
	}
	run := func(step, status int) string {
		s := action.Runs.Steps[step]
		if strings.Contains(s.Run, "${{") {
			t.Errorf("step %d pastes an expression into its script", step)
		}
		cmd := command(filepath.Join(clone, expand(s.Dir)), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run)
		cmd.Env = append(os.Environ(), "GITHUB_ACTION_PATH="+top, "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+temp+"/summary", "PATH="+temp+":"+os.Getenv("PATH"))
		for name, value := range s.Env {
			cmd.Env = append(cmd.Env, name+"="+expand(value))
		}
		return finished(t, cmd, status)
	}

	run(0, 0)
	for _, harmless := range []string{"HEAD", strings.Repeat("0", 40)} {
		expressions["inputs.base"] = harmless
		run(1, 0)
	}
	expressions["inputs.base"] = base
	if out := run(1, 1); !strings.Contains(out, "::error file=lib/"+strings.Replace(line, ":", ",line=", 1)+",") {
		t.Errorf("%s is not marked:\n%s", line, out)
	}
	summary, _ := os.ReadFile(filepath.Join(temp, "summary"))
	posted, _ := os.ReadFile(filepath.Join(temp, "posted"))
	if !strings.Contains(string(summary), line) || !strings.HasPrefix(string(posted), "secret pr comment 7 ") || !strings.Contains(string(posted), line) {
		t.Errorf("the summary is\n%s\nand the comment\n%s", summary, posted)
	}
}

func mustAbs(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestGitLabRecipe(t *testing.T) {
	needSlow(t)
	t.Parallel()
	top := mustAbs(t, "..")
	if exec.Command("git", "-C", top, "cat-file", "-e", "HEAD:action.yml").Run() != nil {
		t.Skip("the recipe clones gotoll, and this is no checkout of it")
	}
	var jobs map[string]struct {
		Variables map[string]string
		Script    []string
	}
	readYAML(t, "../examples/recipes/gitlab-ci.yml", &jobs)
	clone, base, line := pullRequest(t)
	cmd := command(filepath.Join(clone, "lib"), "bash", "-eo", "pipefail", "-c", strings.Join(jobs["gotoll"].Script, "\n"))
	cmd.Env = append(os.Environ(), "GOTOLL_URL=file://"+top, "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base, "TMPDIR="+t.TempDir())
	for name, value := range jobs["gotoll"].Variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	finished(t, cmd, 1)
	if artifact, _ := os.ReadFile(filepath.Join(cmd.Dir, "gotoll.md")); !strings.Contains(string(artifact), line) {
		t.Errorf("the artifact does not name %s:\n%s", line, artifact)
	}
}
