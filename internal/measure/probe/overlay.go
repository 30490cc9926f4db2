// Package probe puts hooks into a build of the user's program, and reads what they count.
//
// Going in, NewPatch edits copies of the user's own standard library at the places that hooks.go
// lists, and adds the code in the folders _runtime, _sync, _testing and _net. That code counts into a
// mapped file, whose layout.go both sides share. Coming out, a Folder has the Counters of each
// process, a Snapshot copies them, and a Decoder makes captures of that for package process.
package probe

import (
	"bytes"
	"embed"
	"fmt"
	"go/version"
	"path"
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

//go:embed layout.go _runtime/*.go _sync/*.go _testing/*.go _net/http/*.go
var embedded embed.FS

// A Target is the toolchain and platform that a program is built with.
type Target struct {
	GoVersion, OS, Arch string
	// Read returns a file of the standard library, given its path under src.
	Read func(name string) ([]byte, error)
}

// A Patch is the files to build with in place of, or beside, the standard library's.
type Patch struct {
	Files map[string][]byte // by path under src
	// Missing says, for each probe that could not go in, why not.
	Missing map[model.Probe]error
}

// PatchedPackages lists the packages that a Patch changes.
func PatchedPackages() []string { return []string{"runtime", "sync", "testing", "net/http"} }

// Knows reports whether the probes are tested with a version of Go, as `go env GOVERSION` gives it.
func Knows(goVersion string) bool {
	release, _, _ := strings.Cut(goVersion, " ")
	return version.IsValid(release) && version.Compare(version.Lang(release), model.NewestProbed) <= 0
}

// NewPatch returns the probes for a target, or why it can have none.
func NewPatch(t Target) (*Patch, error) { return newPatch(t, core(), probes()) }

func newPatch(t Target, core probe, probes []probe) (*Patch, error) {
	release, _, _ := strings.Cut(t.GoVersion, " ")
	if version.IsValid(release) && version.Compare(version.Lang(release), "go1.24") < 0 {
		return nil, fmt.Errorf("probes need Go 1.24 or later, and this is %s", release)
	}
	if t.OS != "linux" && t.OS != "darwin" || t.Arch != "amd64" && t.Arch != "arm64" {
		return nil, fmt.Errorf("probes need Linux or macOS on amd64 or arm64, and this is %s/%s", t.OS, t.Arch)
	}
	b := &patcher{Target: t, sources: map[string]*sourceFile{}, files: map[string][]byte{}}
	core.files = append(core.files, "_runtime/system_"+t.OS+".go")
	if err := b.add(core); err != nil {
		return nil, fmt.Errorf("the runtime of %s is not one that this gotoll knows: %w", t.GoVersion, err)
	}
	patch := &Patch{Files: b.files, Missing: map[model.Probe]error{}}
	var active []string
	for _, p := range probes {
		err := patch.Missing[p.needs]
		if err == nil {
			err = b.add(p)
		}
		if err != nil {
			patch.Missing[p.name] = err
			b.addFiles(p.absent)
			if p.without != "" {
				b.note("The "+string(p.name)+" probe", p.without)
			}
		} else {
			active = append(active, string(p.name))
		}
	}
	for name, f := range b.sources {
		if len(f.edits) > 0 {
			b.files[name] = f.patched()
		}
	}
	b.files[addedPath("_runtime/layout.go")] = fmt.Appendf(runtimeLayout(), "\nconst tollMarker = %q\n", marker(active, b.notes))
	return patch, nil
}

// A patcher gathers the edits and files of the probes that fit a target.
type patcher struct {
	Target
	sources map[string]*sourceFile
	files   map[string][]byte
	notes   []string // on the optional hooks that had no place
}

// add puts a probe in whole, or changes nothing.
func (b *patcher) add(p probe) error {
	edits := map[*sourceFile][]edit{}
	var unfit []hook
	for _, h := range p.hooks {
		f, e, err := b.place(h)
		switch {
		case err == nil:
			edits[f] = append(edits[f], e...)
		case h.newer && f == nil:
		case h.without == "":
			return err
		default:
			unfit = append(unfit, h)
		}
	}
	for f, more := range edits {
		f.edits = append(f.edits, more...)
	}
	b.addFiles(p.files)
	for _, h := range unfit {
		b.note("A hook in "+h.decl, h.without)
	}
	return nil
}

// note says that something does not fit, and what follows.
func (b *patcher) note(what, consequence string) {
	b.notes = slices.Compact(append(b.notes, fmt.Sprintf("%s does not fit %s, so %s. Use %s, or a newer gotoll.",
		what, b.GoVersion, consequence, model.ProbedReleases)))
}

func (b *patcher) addFiles(names []string) {
	for _, name := range names {
		b.files[addedPath(name)] = b.adapt(mustRead(name))
	}
}

// place finds where a hook, or else its fallback, goes.
func (b *patcher) place(h hook) (f *sourceFile, e []edit, err error) {
	f, err = b.source(h.file)
	if err == nil {
		e, err = f.locate(h)
	}
	if err != nil && h.fallback != nil {
		return b.place(*h.fallback)
	}
	return f, e, err
}

func (b *patcher) source(name string) (*sourceFile, error) {
	if f, ok := b.sources[name]; ok {
		return f, nil
	}
	text, err := b.Read(name)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read", name)
	}
	f, err := parseSource(name, text)
	if err == nil {
		b.sources[name] = f
	}
	return f, err
}

// adapt gives an import the path that it had before Go 1.26, where that is needed.
func (b *patcher) adapt(text []byte) []byte {
	const current, former = "internal/runtime/syscall/linux", "internal/runtime/syscall"
	if !bytes.Contains(text, []byte(current)) {
		return text
	}
	if _, err := b.Read(current + "/syscall_linux.go"); err == nil {
		return text
	}
	return bytes.Replace(text, []byte(current), []byte(former), 1)
}

// addedPath returns where under src an embedded file goes.
func addedPath(name string) string {
	return path.Join(strings.TrimPrefix(path.Dir(name), "_"), model.ProbeFilePrefix+path.Base(name))
}

func mustRead(name string) []byte {
	text, err := embedded.ReadFile(name)
	if err != nil {
		panic(err) // the tables name only embedded files
	}
	return text
}
