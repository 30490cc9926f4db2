// Package annotations writes messages at lines, for the programs that show them beside the source: an editor,
// GitHub's checks, and whatever reads SARIF.
package annotations

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"gotoll/internal/render/layout"
)

// A Locator gives the path by which a reader finds a file that a result names, with slashes.
type Locator func(file string) string

// Lines writes a line for each annotation, as compilers do.
func Lines(w io.Writer, all []layout.Annotation, locate Locator) error {
	var b strings.Builder
	for _, a := range all {
		place := "gotoll"
		if a.At != nil {
			place = fmt.Sprintf("%s:%d:1", locate(a.At.File), a.At.Line)
		}
		b.WriteString(layout.Clean(fmt.Sprintf("%s: %s: %s", place, a.Rule, a.Message)) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// The escapes of a workflow command's message, and of its properties.
var (
	escapeMessage  = strings.NewReplacer("%", "%25")
	escapeProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// GitHub writes a workflow command for each annotation.
func GitHub(w io.Writer, all []layout.Annotation, locate Locator) error {
	var b strings.Builder
	for _, a := range all {
		command, place := string(a.Level), ""
		if a.Level == layout.Note {
			command = "notice"
		}
		if a.At != nil {
			place = fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(layout.Clean(locate(a.At.File))), a.At.Line)
		}
		fmt.Fprintf(&b, "::%s %stitle=gotoll %s::%s\n", command, place, a.Rule, escapeMessage.Replace(layout.Clean(a.Message)))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

type object = map[string]any

// SARIF writes a log in version 2.1.0 of that format. Code scanning refuses a
// result without a place, so an annotation that has none is put at the top of go.mod.
func SARIF(w io.Writer, all []layout.Annotation, locate Locator, version string) error {
	var ids []string
	rules, results := []object{}, []object{}
	for _, a := range all {
		if !slices.Contains(ids, a.Rule) {
			ids, rules = append(ids, a.Rule), append(rules, object{"id": a.Rule})
		}
		file, line := "go.mod", 1
		if a.At != nil {
			file, line = a.At.File, max(a.At.Line, 1)
		}
		// Square brackets would start a link.
		text := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(layout.Clean(a.Message))
		results = append(results, object{
			"ruleId": a.Rule, "ruleIndex": slices.Index(ids, a.Rule), "level": a.Level, "message": object{"text": text},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": (&url.URL{Path: locate(file)}).String()}, "region": object{"startLine": line},
			}}},
		})
	}
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "version": "2.1.0",
		"runs": []object{{"tool": object{"driver": object{"name": "gotoll", "version": version, "rules": rules}}, "results": results}},
	})
}
