package cli

import (
	"debug/buildinfo"
	"io"
	"os"
	"strings"

	"gotoll/internal/host/toolchain"
)

// checkReplaceable refuses a file that a flag most likely names by mistake. When
// the flag's value is forgotten, it takes the next word: another flag, the
// program's source or executable, or a recording that was meant to be read.
func checkReplaceable(flag, path string) error {
	if strings.HasPrefix(path, "-") {
		return usagef("--%s needs the name of a file, not %s; for a name that starts with a dash, write ./%[2]s", flag, path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil // there is nothing to lose
	}
	var what string
	switch {
	case toolchain.IsBuildInput(path):
		what = "a source file"
	case isGoExecutable(path):
		what = "an executable"
	case flag != recordFlag && isZip(path):
		what = "a recording or an archive"
	case flag == recordFlag && !isZip(path) && !strings.HasSuffix(path, ".toll"):
		what = "a file that is not a recording"
	default:
		return nil
	}
	return usagef("--%s %s would replace %s; give the flag a file name of its own, or delete that file first", flag, path, what)
}

func isGoExecutable(path string) bool {
	_, err := buildinfo.ReadFile(path)
	return err == nil
}

// isZip reports whether a file starts as a zip archive does, and so as a recording does.
func isZip(path string) bool {
	const signature = "PK\x03\x04"
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, int64(len(signature))))
	return string(start) == signature
}
