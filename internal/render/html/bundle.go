package html

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/tsenart/vegeta/v12/lib/plot"
)

//go:embed assets/*.html assets/*.css assets/*.js
var assets embed.FS

// chartNotice goes with uPlot, which comes from vegeta's copy so that go install needs nothing else.
const chartNotice = "/*! uPlot, copyright Leon Sorokin, under the MIT licence: " +
	"https://github.com/leeoniya/uPlot/blob/master/LICENSE */\n"

// A bundle is what all pages share: the templates, and the style and script that each one embeds.
type bundle struct {
	templates *template.Template
	Style     template.CSS
	Script    template.JS
	// ScriptHash lets the page forbid every other script.
	ScriptHash string
}

// importLine matches a module's import, which must be on one line.
var importLine = regexp.MustCompile(`(?m)^import .*\n`)

var loadBundle = sync.OnceValues(func() (*bundle, error) {
	templates, err := template.New("").Funcs(functions()).ParseFS(assets, "assets/*.html")
	if err != nil {
		return nil, err
	}
	chartScript, scriptErr := chartAsset("uPlot.min.js")
	chartStyle, styleErr := chartAsset("uPlot.min.css")
	if err := errors.Join(scriptErr, styleErr); err != nil {
		return nil, fmt.Errorf("this gotoll was built without its chart library (%w); build it with the versions in its go.mod", err)
	}
	// The modules become one, so their imports go and their top-level names must differ.
	script := chartNotice + chartScript + "\n" + importLine.ReplaceAllString(joined("assets/*.js"), "") + "start();\n"
	hash := sha256.Sum256([]byte(script))
	return &bundle{
		templates:  templates,
		Style:      template.CSS(chartStyle + joined("assets/*.css")),
		Script:     template.JS(script),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}, nil
})

func chartAsset(name string) (string, error) {
	f, err := plot.Assets.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	return string(content), err
}

// joined returns some embedded files, in order of name. A browser hashes a script
// without the carriage returns that a checkout on Windows may have given it.
func joined(pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(assets, pattern)
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		all.Write(bytes.ReplaceAll(content, []byte("\r"), nil))
	}
	return all.String()
}
