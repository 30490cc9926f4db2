package checkout

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

type files map[string]string

// workspace returns a new directory, and shields git from the user's settings.
func workspace(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GOWORK", "")
	t.Setenv("GOFLAGS", "")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and executable bits")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, contents files) {
	t.Helper()
	for name, text := range contents {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

const missing = "(missing)"

func read(path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		return missing
	}
	return string(text)
}

func command(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	settings := strings.Fields("-c user.name=Test -c user.email=test@example.invalid -c protocol.file.allow=always -c maintenance.auto=false")
	return command(t, dir, "git", append(settings, args...)...)
}

// commit writes the files and commits everything, making the repository if need be.
func commit(t *testing.T, repo string, contents files) {
	t.Helper()
	write(t, repo, contents)
	runGit(t, repo, "init", "-q")
	runGit(t, repo, "add", "-A")
	runGit(t, repo, "commit", "-qm", "change")
}

// guard fails the test if anything under dir, .git included, differs at its end.
// Temporary directories made after the call have been removed by then.
func guard(t *testing.T, dir string) {
	t.Helper()
	before := snapshot(t, dir)
	t.Cleanup(func() {
		after := snapshot(t, dir)
		all := maps.Clone(before)
		maps.Copy(all, after)
		for path := range all {
			if before[path] != after[path] {
				t.Errorf("%s changed", path)
			}
		}
	})
}

func snapshot(t *testing.T, dir string) files {
	state := files{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		state[path] = info.Mode().String()
		if !d.IsDir() {
			state[path] += fmt.Sprint(info.ModTime(), read(path))
		}
		return nil
	}))
	return state
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}
