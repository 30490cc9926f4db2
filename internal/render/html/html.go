// Package html writes a layout.Document as one web page that needs no other file. Its text and tables are
// plain HTML, from the templates in assets. The scripts there add sorting, the timelines and the flame graph.
package html

import (
	"html/template"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"

	"gotoll/internal/render/layout"
)

// Options say how a page is delivered.
type Options struct {
	// Live makes the page ask the server that it came from for newer versions.
	Live bool
	// Download, unless it is empty, is where that server has the recording.
	Download string
}

// A page is the data of the templates.
type page struct {
	*layout.Document
	Options
	*bundle
	Body template.HTML
}

// Write writes a document's page.
func Write(w io.Writer, d *layout.Document, o Options) error {
	b, err := loadBundle()
	if err != nil {
		return err
	}
	var body strings.Builder
	if err := b.templates.ExecuteTemplate(&body, "body", page{Document: d, Options: o}); err != nil {
		return err
	}
	// The template escaped the markup in users' text. This shows the codes that would hide or reorder it.
	return b.templates.ExecuteTemplate(w, "page", page{d, o, b, template.HTML(layout.CleanLines(body.String()))})
}

func functions() template.FuncMap {
	return template.FuncMap{
		"kind":      func(b layout.Block) string { return reflect.TypeOf(b).Name() },
		"clean":     layout.Clean,
		"percent":   percent,
		"upwards":   func(y float64) string { return percent(1 - y) },
		"between":   func(from, to float64) string { return percent(to - from) },
		"odd":       func(i int) bool { return i%2 == 1 },
		"lines":     strings.Lines,
		"diffClass": diffClass,
		"pack":      pack,
	}
}

// percent prints a place from 0 to 1 for CSS and SVG.
func percent(v float64) string {
	if math.IsNaN(v) {
		v = 0
	}
	return strconv.FormatFloat(min(max(v, 0), 1)*100, 'f', 2, 64) + "%"
}

// diffClass names the CSS class that colours a line of a diff.
func diffClass(line string) string {
	for _, heading := range []string{"--- ", "+++ ", "@@", "diff "} {
		if strings.HasPrefix(line, heading) {
			return "hunk"
		}
	}
	switch line[0] {
	case '+':
		return "added"
	case '-':
		return "removed"
	}
	return ""
}
