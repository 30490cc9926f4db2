package origin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"gotoll/internal/core/model"
)

// standardFolders are the first elements of the standard library's import paths.
var standardFolders = strings.Fields(`archive arena bufio bytes cmp compress container context crypto database debug embed
	encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp
	runtime simd slices sort strconv strings structs sync syscall testing text time unicode unique uuid vendor weak`)

func looksStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return slices.Contains(standardFolders, first)
}

// versioned matches a path up to the end of its first element with a version,
// as in the module cache. With -trimpath, Go 1.13 gave the main module an empty one.
var versioned = regexp.MustCompile(`^(.*?)@(?:v\d[^/]*)?/`)

// dependencyFile returns the import path and name of a file that lies in the module cache or a vendor folder.
func dependencyFile(file string) (string, bool) {
	if i := strings.LastIndex("/"+file, "/vendor/"); i >= 0 {
		return file[i+len("vendor/"):], true
	}
	m := versioned.FindStringSubmatch(file)
	if m == nil {
		return "", false
	}
	// The cache may be anywhere, and a module's path starts at a host name.
	elements := strings.Split(m[1], "/")
	if cache := slices.Index(elements, "mod"); cache > 0 && elements[cache-1] == "pkg" {
		elements = elements[cache+1:]
	}
	host := slices.IndexFunc(elements, func(e string) bool { return strings.Index(e, ".") > 0 })
	importPath := strings.Join(elements[max(host, 0):], "/")
	if plain, err := module.UnescapePath(importPath); err == nil {
		importPath = plain
	}
	return path.Join(importPath, file[len(m[0]):]), true
}

// InLibrary reports whether a frame, as the runtime has it, is plainly of the
// standard library or a dependency. It judges by that frame alone.
func InLibrary(f model.Frame) bool {
	pkg := packageOf(f.Function)
	return pkg != "main" && (looksStandard(pkg) || strings.Contains(f.File, "@v") || strings.Contains(f.File, "/vendor/"))
}

// repository returns the start of an import path that the packages of one project share.
func repository(importPath string) string {
	elements, n := strings.Split(importPath, "/"), 2
	switch host := elements[0]; {
	case !strings.Contains(host, "."):
		n = 1
	case slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "golang.org"}, host):
		n = 3
	}
	return strings.Join(elements[:min(n, len(elements))], "/")
}
