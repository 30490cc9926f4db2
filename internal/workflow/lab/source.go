package lab

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// The programs are ordinary packages of this module, so that its checks cover them.
//
//go:embed programs
var embedded embed.FS

const (
	programsFolder = "programs"
	programsModule = "gotoll/internal/workflow/lab/programs"
	harnessFolder  = "harness"
)

// WriteSource writes a module with the programs of some experiments, as a txtar archive.
func WriteSource(w io.Writer, experiments []Experiment) error {
	module, err := moduleOf(embedded, experiments, oldestRelease)
	if err == nil {
		_, err = w.Write(txtar.Format(module))
	}
	return err
}

// moduleOf gathers the files that some experiments are built from. Its go line
// should be the toolchain's release: an older one turns old runtime behaviour back on.
func moduleOf(files fs.FS, experiments []Experiment, release string) (*txtar.Archive, error) {
	var folders []string
	for _, e := range experiments {
		folders = append(folders, e.Name)
	}
	module := new(txtar.Archive)
	for _, folder := range append(folders, harnessFolder) {
		names, err := fs.Glob(files, path.Join(programsFolder, folder, "*.go"))
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(readingOrder(a), readingOrder(b)) })
		for _, name := range names {
			text, err := fs.ReadFile(files, name)
			if err != nil {
				return nil, err
			}
			module.Files = append(module.Files, txtar.File{Name: path.Join(folder, path.Base(name)), Data: text})
		}
	}
	goMod := fmt.Appendf(nil, "module %s\n\ngo %s\n", programsModule, strings.TrimPrefix(release, "go"))
	module.Files = append(module.Files, txtar.File{Name: "go.mod", Data: goMod})
	return module, nil
}

func readingOrder(name string) int {
	if path.Base(name) == "main.go" {
		return 0
	}
	return 1
}
