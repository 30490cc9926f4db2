//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// shell runs a script in a folder, and returns its output.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	out, err := command(dir, append([]string{"sh", "-ec", script, "sh"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// works has a gotoll measure a program that lies outside the checkout.
func works(t *testing.T, gotoll string) {
	t.Helper()
	dir := t.TempDir()
	shell(t, ".", `cp testdata/anchors/* "$1"`, dir)
	if out := shell(t, dir, `"$1" run --all .`, gotoll); !strings.Contains(out, "main.pool") || !strings.Contains(out, "go func() {") {
		t.Errorf("the report lacks the pool or the source:\n%s", out)
	}
}

func TestInstallFromClone(t *testing.T) {
	needSlow(t)
	dir := t.TempDir()
	shell(t, "..", `git clone -q "file://$PWD" "$1/clone"; cd "$1/clone"; GOBIN="$1" go install -trimpath .; cd ..; rm -rf clone`, dir)
	works(t, filepath.Join(dir, "gotoll"))
}

func TestReleaseArchive(t *testing.T) {
	needSlow(t)
	dist := t.TempDir()
	shell(t, "..", `go run ./release -out "$1" v9.8.7 linux/$2; cd "$1"; sha256sum -c SHA256SUMS; tar xzf *.tar.gz --strip-components 1`, dist, runtime.GOARCH)
	gotoll := filepath.Join(dist, "gotoll")
	works(t, gotoll)
	if out := shell(t, dist, "./gotoll version"); !strings.HasPrefix(out, "gotoll v9.8.7\n") {
		t.Errorf("its version is %q", out)
	}
	notices, _ := os.ReadFile(filepath.Join(dist, "THIRD_PARTY_NOTICES.txt"))
	for line := range strings.Lines(shell(t, dist, "go version -m gotoll") + "dep Go:") {
		if words := strings.Fields(line); words[0] == "dep" && !strings.Contains(string(notices), "\n"+words[1]) {
			t.Errorf("the notices lack %s", words[1])
		}
	}
	t.Run("container recipe", func(t *testing.T) {
		shell(t, knownDir, `CGO_ENABLED=0 "$1/gotoll" build -o "$1/app" .`, dist)
		container(t, dist)
	})
}

// container follows the recipe's Dockerfile in a sandbox that has what Docker gives by default, and no more.
func container(t *testing.T, context string) {
	out := t.TempDir()
	args := []string{"--unshare-all", "--as-pid-1", "--clearenv", "--proc", "/proc", "--dev", "/dev", "--size", "67108864", "--tmpfs", "/dev/shm", "--bind", out, "/out"}
	var entrypoint []string
	recipe, _ := os.ReadFile(filepath.Join(context, "examples/recipes/Dockerfile"))
	for line := range strings.Lines(string(recipe)) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "#", "FROM":
		case "COPY":
			words := strings.Fields(rest)
			for _, file := range words[:len(words)-1] {
				args = append(args, "--ro-bind", filepath.Join(context, file), words[len(words)-1]+file)
			}
		case "USER":
			user, group, _ := strings.Cut(rest, ":")
			args = append(args, "--uid", user, "--gid", group)
		case "ENV":
			args = append(append(args, "--setenv"), strings.SplitN(rest, "=", 2)...)
		case "ENTRYPOINT":
			json.Unmarshal([]byte(rest), &entrypoint)
		default:
			t.Fatalf("this test does not know %s", instruction)
		}
	}
	cmd := sandbox(t, slices.Concat(args, []string{"--remount-ro", "/"}, entrypoint, []string{"exit"})...)
	if text, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 3 || !strings.Contains(string(text), "exit status 3") {
		t.Fatalf("%v\n%s", cmd.ProcessState, text)
	}
	m := measure(t, knownDir, "report", filepath.Join(out, "app.toll"))
	expect(t, m.site(report.GoroutineSite, "doublings").Values, report.Values{metric.StackGrowths: 500})
}

func TestShellsComplete(t *testing.T) {
	for shell, script := range map[string]string{
		"bash": `source <(gotoll completion bash); read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]}-1))
			$(complete -p gotoll | sed 's/.*-F \([^ ]*\).*/\1/') gotoll "${COMP_WORDS[COMP_CWORD]}"; echo "${COMPREPLY[@]}"`,
		// Outside zsh's line editor, compdef and compadd must be stood in for.
		"zsh":  `compdef() { run=$1 }; compadd() { echo ${(P)2} }; source <(gotoll completion zsh); words=(${=1}); CURRENT=$#words; $run`,
		"fish": `gotoll completion fish | source; echo (complete -C $argv[2])`,
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			for typed, want := range map[string]string{
				"gotoll f": "fix fleet", "gotoll run --rec": "--record", "gotoll prove -pa": "-patch", "gotoll fix --write r": "run",
				"gotoll report --format m": "markdown", "gotoll help pool-no": "pool-no-put", "gotoll test --budget gc.cy": "gc.cycles",
			} {
				out, err := exec.Command(shell, "-c", script, shell, typed).CombinedOutput()
				if got := strings.TrimSpace(string(out)); err != nil || got != want {
					t.Errorf("%s: got %q (%v), want %q", typed, got, err, want)
				}
			}
		})
	}
}
