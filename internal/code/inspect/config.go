// Package inspect reads the source of a program's hot lines. While a run is
// recorded it turns them into [model.Facts], which rules read later; and it
// loads the packages that package rewrite edits.
package inspect

import (
	"os"
	"slices"

	"gotoll/internal/host/toolchain"
)

// Config says how the program was built. With the build's own toolchain and
// flags, its dependencies are already in Go's build cache.
type Config struct {
	Go    *toolchain.Toolchain
	Flags toolchain.Flags // such as -tags=x, -gcflags=-N and -overlay=FILE
	Files []string        // the .go files that the command line named in place of a package
	Tests bool            // load test files too; implied by asking about one

	// Overlay replaces files, by absolute path, on top of any -overlay flag.
	Overlay map[string][]byte

	// NoEscapes are files whose facts can do without the compiler's, which spares a compilation.
	NoEscapes []string
}

// A build is a Config made ready for running the go command.
type build struct {
	Config
	overlay toolchain.Overlay // the user's and Config's together, as go takes only one
	scratch string
}

// newBuild prepares a build, which the caller must close.
func newBuild(cfg Config) (*build, error) {
	overlay, err := cfg.Go.UserOverlay(cfg.Flags)
	if err != nil {
		return nil, err
	}
	b := &build{Config: cfg, overlay: overlay}
	b.scratch, err = os.MkdirTemp("", "gotoll-inspect-")
	if err != nil {
		return nil, err
	}
	if err := b.settleFlags(); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// settleFlags makes Flags apply the whole overlay, and leave the source as it is.
func (b *build) settleFlags() error {
	for path, content := range b.Overlay {
		if err := b.overlay.Add(b.scratch, path, content); err != nil {
			return err
		}
	}
	overlayFlag, err := b.overlay.Flags(b.scratch)
	if err != nil {
		return err
	}
	b.Flags = slices.Concat(b.Flags.Without("overlay").WithoutCoverage(), overlayFlag)
	if mod, _ := b.Go.Effective(b.Flags).Value("mod"); mod == "mod" {
		b.Flags = append(b.Flags, "-mod=readonly") // or go might rewrite go.mod
	}
	return nil
}

// readFile returns a file as the build sees it, even once the build is closed.
func (b *build) readFile(path string) ([]byte, error) {
	if content, ok := b.Overlay[path]; ok {
		return content, nil
	}
	return b.overlay.ReadFile(path)
}

func (b *build) close() { os.RemoveAll(b.scratch) }
