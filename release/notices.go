package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)(-\w+)?(\.(txt|md))?$`)

// thirdPartyNotices gathers the licences of the packages that are linked in:
// those in each one's folder, and in the folders above it in its module.
func thirdPartyNotices(t target) ([]byte, error) {
	const format = `{{.Dir}}{{"\t"}}{{with .Module}}{{.Dir}}{{"\t"}}{{if not .Main}}{{.Path}} {{.Version}}{{end}}{{else}}{{context.GOROOT}}{{"\t"}}Go{{end}}`
	list, err := t.goCommand("list", "-deps", "-f", format, ".")
	if err != nil {
		return nil, err
	}
	paths := map[string]string{} // by heading
	for line := range strings.Lines(string(list)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		dir, root, module := fields[0], fields[1], fields[2]
		found := module == ""
		for ; module != "" && strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if path := filepath.Join(dir, entry.Name()); noticeName.MatchString(entry.Name()) {
					paths[module+": "+filepath.ToSlash(path[len(root)+1:])], found = path, true
				}
			}
		}
		if !found {
			return nil, fmt.Errorf("%s has no licence file in %s; find out whether it may be passed on", module, root)
		}
	}
	notices := []byte("gotoll's executable contains the software below, under these terms.\n")
	for _, heading := range slices.Sorted(maps.Keys(paths)) {
		text, err := os.ReadFile(paths[heading])
		if err != nil {
			return nil, err
		}
		notices = fmt.Appendf(notices, "\n%s\n%s\n\n%s", heading, strings.Repeat("=", len(heading)), text)
	}
	return notices, nil
}
