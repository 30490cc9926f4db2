package lab

import (
	"context"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"gotoll/internal/host/scratch"
	"gotoll/internal/host/toolchain"
)

// oldestRelease is the first whose language and library the programs keep to.
const oldestRelease = "go1.13"

// A target is a toolchain and the architecture that it builds for.
type target struct {
	root    string // its GOROOT
	version string // as "go1.26.8"
	release string // as "go1.26"
	arch    string
	label   string // tells it from the other targets of a report
}

// since reports whether the toolchain is of a release or a later one.
func (t *target) since(release string) bool { return version.Compare(t.release, release) >= 0 }

// env returns the settings that make a go command this toolchain's, whatever
// the user's own projects need. An empty GOFLAGS would not hide one set with `go env -w`.
func (t *target) env(arch string) []string {
	flags := "-mod=readonly"
	if t.since("go1.18") {
		flags += " -buildvcs=false"
	}
	return []string{
		"GOROOT=" + t.root, "GOTOOLCHAIN=local", "GOFLAGS=" + flags, "GOWORK=off", "GO111MODULE=on",
		"GOOS=" + runtime.GOOS, "GOARCH=" + arch, "CGO_ENABLED=0",
		"PATH=" + filepath.Join(t.root, "bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}
}

func goCommand(root string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(root, "bin", "go.exe")
	}
	return filepath.Join(root, "bin", "go")
}

// narrowArch returns the 32-bit architecture whose programs this machine may run, or "".
func narrowArch() string {
	if runtime.GOOS == "darwin" {
		return ""
	}
	return map[string]string{"amd64": "386", "386": "386", "arm64": "arm", "arm": "arm"}[runtime.GOARCH]
}

// findTargets returns each toolchain of the settings with each of their word sizes.
func findTargets(ctx context.Context, s Settings, dir string) ([]*target, error) {
	archs, err := archsFor(s.Bits)
	if err != nil {
		return nil, err
	}
	roots := s.Roots
	if len(roots) == 0 {
		root, err := defaultRoot(ctx, dir)
		if err != nil {
			return nil, err
		}
		roots = []string{root}
	}
	var targets []*target
	namesakes := map[string]int{}
	for _, root := range roots {
		found, err := inspectRoot(ctx, root, dir)
		if err != nil {
			return nil, err
		}
		namesakes[found.version]++
		if namesakes[found.version] > 1 {
			found.label += fmt.Sprint("#", namesakes[found.version])
		}
		for _, arch := range archs {
			t := found
			t.arch = arch
			if !slices.Equal(archs, []string{runtime.GOARCH}) {
				t.label += "/" + arch
			}
			targets = append(targets, &t)
		}
	}
	return targets, nil
}

func archsFor(sizes []int) (archs []string, err error) {
	for _, bits := range sizes {
		arch := runtime.GOARCH
		if bits == 32 {
			arch = narrowArch()
		}
		if arch == "" || bits != 32 && (bits != 64 || arch == narrowArch()) {
			return nil, settingf("--bits %d: %s/%s runs no such programs; the sizes are 32 and 64",
				bits, runtime.GOOS, runtime.GOARCH)
		}
		if !slices.Contains(archs, arch) {
			archs = append(archs, arch)
		}
	}
	if len(archs) == 0 {
		return []string{runtime.GOARCH}, nil
	}
	return archs, nil
}

// defaultRoot returns the toolchain that go picks in the working directory, or
// if a module there is broken, in the empty folder dir.
func defaultRoot(ctx context.Context, dir string) (string, error) {
	cache, err := scratch.Cache()
	if err != nil {
		return "", err
	}
	cwd, _ := os.Getwd()
	t, err := toolchain.Find(ctx, cwd, os.Environ(), cache)
	if err != nil {
		t, err = toolchain.Find(ctx, dir, os.Environ(), cache)
	}
	if err != nil {
		return "", err
	}
	return t.Root, nil
}

var releaseInVersion = regexp.MustCompile(`go1\.\d+`)

// inspectRoot returns the toolchain in a folder, without an architecture.
func inspectRoot(ctx context.Context, folder, dir string) (target, error) {
	root, err := filepath.Abs(folder)
	if err != nil {
		return target{}, err
	}
	if !isRoot(root) {
		hint := "give what `go env GOROOT` prints for that toolchain"
		for _, near := range []string{filepath.Join(folder, "go"), filepath.Dir(root), filepath.Dir(filepath.Dir(root))} {
			if isRoot(near) {
				hint = "did you mean " + near + "?"
			}
		}
		return target{}, settingf("%s is not a GOROOT, as it has no bin/go and src/runtime; %s", folder, hint)
	}
	t := target{root: root}
	// GOVERSION would be simpler, but came only with Go 1.16.
	ask := toolchain.Toolchain{Path: goCommand(root), Dir: dir, Env: append(os.Environ(), t.env(runtime.GOARCH)...)}
	out, err := ask.Output(ctx, "version")
	if ctx.Err() != nil {
		return t, context.Cause(ctx)
	} else if err != nil {
		return t, settingf("the go command in %s does not run here: %w", folder, err)
	}
	answer := strings.Fields(string(out)) // go version VERSION… OS/ARCH
	if i := slices.IndexFunc(answer, releaseInVersion.MatchString); i >= 0 {
		t.version, t.label, t.release = answer[i], answer[i], releaseInVersion.FindString(answer[i])
	}
	if !t.since(oldestRelease) {
		return t, settingf("the experiments need %s or later, and the go command in %s says %q",
			oldestRelease, folder, strings.Join(answer, " "))
	}
	return t, nil
}

func isRoot(folder string) bool {
	_, noCommand := os.Stat(goCommand(folder))
	_, noSource := os.Stat(filepath.Join(folder, "src", "runtime"))
	return noCommand == nil && noSource == nil
}
