// Release makes an archive for each platform, with a static executable, the
// manual and the notices of the code that is linked in, and a file of checksums.
// The same commit and toolchain give the same bytes.
//
//	go run ./release [-out DIR] VERSION [OS/ARCH…]
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "the `folder` for the archives")
	flag.Parse()
	if _, err := os.Stat("release/main.go"); err != nil || !semver.IsValid(flag.Arg(0)) {
		log.Fatal("from the top of the repository, run: go run ./release [-out DIR] v1.2.3 [OS/ARCH…]")
	}
	if flag.NArg() > 1 {
		platforms = flag.Args()[1:]
	}
	if err := release(*out, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func release(out, version string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		files, err := contents(target{goos, goarch}, version)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		folder := fmt.Sprintf("gotoll-%s-%s-%s", version, goos, goarch)
		name, pack := folder+".tar.gz", packTar
		if goos == "windows" {
			name, pack = folder+".zip", packZip
		}
		archive, err := pack(folder, files)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o666)
		}
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// A target is a platform to build for.
type target struct{ goos, goarch string }

func (t target) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.goos, "GOARCH="+t.goarch), os.Stderr
	return cmd.Output()
}

func contents(t target, version string) ([]file, error) {
	dir, err := os.MkdirTemp("", "release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	name := "gotoll"
	if t.goos == "windows" {
		name += ".exe"
	}
	if _, err := t.goCommand("build", "-trimpath", "-ldflags=-s -X gotoll/internal/input/recording.release="+version, "-o", filepath.Join(dir, name), "."); err != nil {
		return nil, err
	}
	executable, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	notices, err := thirdPartyNotices(t)
	if err != nil {
		return nil, err
	}
	files := []file{{name, 0o755, executable}, {"THIRD_PARTY_NOTICES.txt", 0o644, notices}}
	manual, _ := filepath.Glob("docs/*.*")
	recipes, _ := filepath.Glob("examples/recipes/*")
	for _, path := range append(append(manual, recipes...), "README.md", "action.yml") {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file{filepath.ToSlash(path), 0o644, text})
	}
	return files, nil
}
