//go:build linux || darwin

package scratch

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func write(t *testing.T, path string) {
	t.Helper()
	if err := WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "report")
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestANewFileObeysTheUmaskAndAnOldOneKeepsItsMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.toll")
	defer syscall.Umask(syscall.Umask(0o077))
	for _, want := range []fs.FileMode{0o600, 0o664} {
		write(t, path)
		if info, _ := os.Stat(path); info.Mode().Perm() != want {
			t.Errorf("the mode is %o, not %o", info.Mode().Perm(), want)
		}
		os.Chmod(path, 0o664)
	}
}

func TestALinkToAFileThatIsNotYetThereIsWrittenThrough(t *testing.T) {
	t.Chdir(t.TempDir())
	os.MkdirAll("site/pages", 0o777)
	os.Symlink("site/pages", "pages")
	os.Symlink("../toll.html", "pages/latest.html")
	os.Symlink("pages/latest.html", "out.html")
	write(t, "out.html")
	if text, err := os.ReadFile("site/toll.html"); string(text) != "report" {
		t.Errorf("the links' target holds %q: %v", text, err)
	}
	if _, err := os.Readlink("out.html"); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
}
