//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// lostNothing checks that a run ended well, and that its probes had room.
func (m measured) lostNothing() measured {
	m.t.Helper()
	if m.status != 0 || m.says(" lost") || m.says("dropped") {
		m.t.Errorf("status %d, caveats %q\n%s", m.status, m.Caveats, m.stderr)
	}
	return m
}

func TestStressMillionGoroutines(t *testing.T) {
	needSlow(t)
	m := runKnown(t, "million").lostNothing()
	expect(t, m.site(report.GoroutineSite, "million").Values, report.Values{metric.GoroutineCreated: 1e6, metric.GoroutinePeak: 1e6})
}

func TestStressManyPools(t *testing.T) {
	m := runKnown(t, "many-pools").lostNothing()
	expect(t, totals(m.Subject), report.Values{metric.PoolGets: 10_000, metric.PoolMisses: 10_000, metric.PoolPuts: 10_000, metric.PoolDropped: 10_000})
	if n := len(m.SitesOf(report.PoolSite)); n != 5001 {
		t.Errorf("%d pools, want the 5,000 in a variable, and the others as one", n)
	}
}

func TestStressManyPs(t *testing.T) {
	m := runKnown(t, "contention", "GOMAXPROCS=256").lostNothing()
	expect(t, totals(m.Subject), report.Values{metric.PoolGets: 640_000, metric.PoolPuts: 640_000, metric.GoroutineCreated: 65})
}

func TestStressLargeHeap(t *testing.T) {
	needSlow(t)
	m := runKnown(t, "large-heap").lostNothing()
	for name, bytes := range map[string]float64{
		"allocated": m.Metrics.Of(metric.AllocBytes), "live": m.Metrics.Of(metric.GCLiveMax), "live at its line": m.site(report.LineSite, "large-heap").Values[metric.AllocLiveBytes],
	} {
		if gib := bytes / (1 << 30); gib < 4.8 || gib > 5.2 {
			t.Errorf("%.2f GiB %s, want 5", gib, name)
		}
	}
}

func TestStressManyCycles(t *testing.T) {
	needSlow(t)
	m := runKnown(t, "many-cycles").lostNothing()
	expect(t, totals(m.Subject), report.Values{metric.GCCycles: 100_000, metric.GCForced: 100_000})
	if len(m.Cycles) != 100_000 {
		t.Errorf("%d cycles have a record", len(m.Cycles))
	}
}

func TestStressManyPackages(t *testing.T) {
	needSlow(t)
	const packages = 40
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module many\n\ngo 1.24\n"), 0o600)
	for i := range packages {
		os.Mkdir(filepath.Join(dir, fmt.Sprint(i)), 0o700)
		test := fmt.Sprintf("package p\nimport (\"sync\"; \"testing\")\nvar pool sync.Pool\nfunc Test(*testing.T) { for range %d { pool.Get() } }\n", 1000+i)
		os.WriteFile(filepath.Join(dir, fmt.Sprint(i), "p_test.go"), []byte(test), 0o600)
	}
	m := measure(t, dir, "test", "-vet=off", "-p", "8", "./...").lostNothing()
	if len(m.subjects) != packages {
		t.Fatalf("%d subjects", len(m.subjects))
	}
	for _, m.Subject = range m.subjects {
		var i float64
		fmt.Sscanf(m.Name, "many/%f", &i)
		expect(t, m.pool(m.Name+".pool").Values, report.Values{metric.PoolGets: 1000 + i})
	}
}

func TestStressSeveralAtOnce(t *testing.T) {
	needSlow(t) // it links nine times
	created := map[string]float64{"doublings": 101, "goroutines": 1013, "leap": 2}
	var results []func()
	for i := range 9 {
		name := slices.Sorted(maps.Keys(created))[i%len(created)]
		cmd, result := prepare(t, knownDir, "run", ".", name)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		results = append(results, func() {
			cmd.Wait()
			expect(t, totals(result().lostNothing().Subject), report.Values{metric.GoroutineCreated: created[name]})
		})
	}
	for _, check := range results {
		check()
	}
	if last := measure(t, knownDir, "report"); last.Metrics.Of(metric.GoroutineCreated) == 0 {
		t.Error("the last recording is none of theirs")
	}
}

// snapshot lists a tree's files with their sizes and times.
func snapshot(dir string) (list string) {
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		info, _ := entry.Info()
		list += fmt.Sprintln(path, info.Size(), info.ModTime())
		return nil
	})
	return list
}

// The tree is read-only, every folder has an awkward name, and under root the user is another.
func TestStressAwkwardHome(t *testing.T) {
	needSlow(t) // another user has a build cache of their own
	home, err := os.MkdirTemp("", "zoë 工作 '")
	if err != nil {
		t.Fatal(err)
	}
	tree, tmp, gotoll := filepath.Join(home, "my prøject"), filepath.Join(home, "temp é"), filepath.Join(home, "go töll")
	t.Cleanup(func() { exec.Command("sh", "-c", `chmod -R u+w "$0"; rm -rf "$0"`, home).Run() })
	self, _ := exec.LookPath("gotoll")
	setup := exec.Command("sh", "-ec", `cp -R testdata/anchors "$1"; mkdir "$2" "$3"; cp "$4" "$3/gotoll"; chmod -R a+rwX "$0"; chmod -R a-w "$1"`, home, tree, tmp, gotoll, self)
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	before := snapshot(tree)
	for _, c := range [][]string{
		{"main.go:", "run", "--all", "."},
		{"peak", "report"},
		{"pairs", "prove", "--max-time", "1s", "--env", "GOGC=400", "run", "."},
		{"edit", "fix", "--max-edits", "0", "run", "."},
		{"GOGC", "tune"},
	} {
		cmd := command(tree, append([]string{filepath.Join(gotoll, "gotoll")}, c[1:]...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + tmp, "GOTOOLCHAIN=local"}
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		if out, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), c[0]) {
			t.Errorf("gotoll %s: %v\n%s", c[1], err, out)
		}
	}
	if left, _ := os.ReadDir(tmp); snapshot(tree) != before || len(left) > 0 {
		t.Errorf("the tree has changed, or %d temporary files are left", len(left))
	}
}

// sandbox returns a command that runs in bubblewrap, or skips the test if there is none that works.
func sandbox(t *testing.T, args ...string) *exec.Cmd {
	if exec.Command("bwrap", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true").Run() != nil {
		t.Skip("it needs bubblewrap")
	}
	return exec.Command("bwrap", append([]string{"--die-with-parent"}, args...)...)
}

// Whenever the disk fills, either the program is not started and the error says what to do, or it runs to its end.
func TestStressFullDisk(t *testing.T) {
	needSlow(t)
	outcomes := map[string]bool{}
	for _, kib := range []int{4, 100, 160, 200, 300, 1000, 40_000} {
		dir := t.TempDir()
		cmd := sandbox(t, "--dev-bind", "/", "/", "--size", fmt.Sprint(kib<<10), "--tmpfs", dir, "--size", "4096", "--tmpfs", "/dev/shm",
			"env", "TMPDIR="+dir, "GOTOLL_CACHE="+dir, "gotoll", "run", known(), "sites")
		out, _ := cmd.CombinedOutput()
		switch text := strings.Join(strings.Fields(string(out)), " "); {
		case strings.Contains(text, "SIGBUS"):
			t.Errorf("with %d KiB the program crashed:\n%s", kib, out)
		case !strings.Contains(text, "CPU in") && cmd.ProcessState.ExitCode() == 125 && strings.Contains(text, "TMPDIR"):
			outcomes["refused"] = true
		case !strings.Contains(text, "CPU in") || strings.Contains(text, "exit status"):
			t.Errorf("with %d KiB there is no report of a whole run:\n%s", kib, out)
		case strings.Contains(text, "filled up"):
			outcomes["partial"] = true
		default:
			outcomes["whole"] = true
		}
	}
	if len(outcomes) != 3 {
		t.Errorf("the sizes led only to %v", outcomes)
	}
}
