package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/recording"
	"gotoll/internal/render/annotations"
	"gotoll/internal/render/html"
	"gotoll/internal/render/layout"
	"gotoll/internal/render/markdown"
	"gotoll/internal/render/pprof"
	"gotoll/internal/render/text"
)

// output is where and how a command writes its result.
type output struct {
	format, path string
	formats      []string // those that the command has
	all, brief   bool
	std          Streams
	destination  destination // used when there is no path
}

// A destination is the standard stream that a command's result goes to.
type destination string

const (
	toStdout destination = "standard output"
	toStderr destination = "standard error" // as standard output is the measured program's
)

func (o *output) stream() io.Writer {
	if o.destination == toStderr {
		return o.std.Err
	}
	return o.std.Out
}

// The formats that only some commands have.
const (
	benchFormat = "bench" // Go's benchmark format
	pprofFormat = "pprof"

	linesFormat, sarifFormat, githubFormat = "lines", "sarif", "github"
)

// newLinedOutput is newOutput for a result that names lines: a report, a proof or some fixes.
func newLinedOutput(flags *flag.FlagSet, std Streams, to destination, more ...string) *output {
	o := newOutput(flags, std, to, append(more, linesFormat, sarifFormat, githubFormat)...)
	flags.BoolVar(&o.brief, "brief", false, "give only the totals and the top findings")
	return o
}

// formatOfEnding gives the format of a file that --format does not.
var formatOfEnding = map[string]string{
	".json": "json", ".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".sarif": sarifFormat,
	".pprof": pprofFormat, ".prof": pprofFormat, ".pb": pprofFormat, ".pb.gz": pprofFormat,
}

// newOutput declares the flags for the formats that every result has, and any more.
func newOutput(flags *flag.FlagSet, std Streams, to destination, more ...string) *output {
	formats := append([]string{"text", "json", "markdown", "html"}, more...)
	o := &output{formats: formats, std: std, destination: to}
	flags.Var(&formatFlag{&o.format, formats}, "format",
		"the `FORMAT`: "+strings.Join(formats, ", ")+"; by default as the ending of --out says, or else text")
	flags.StringVar(&o.path, "out", "", "write the result to `FILE`, not to "+string(to)+"; - is standard output")
	all := "show every row, not the top few"
	if slices.Contains(more, pprofFormat) { // the result is a report
		all += "; in JSON, add each GC cycle and the totals over time"
	}
	flags.BoolVar(&o.all, "all", false, all)
	return o
}

// A formatFlag takes one of some choices.
type formatFlag struct {
	format  *string
	choices []string
}

func (f *formatFlag) String() string { return "" }

func (f *formatFlag) Set(name string) error {
	*f.format = name
	if !slices.Contains(f.choices, name) {
		last := len(f.choices) - 1
		return fmt.Errorf("the formats are %s and %s", strings.Join(f.choices[:last], ", "), f.choices[last])
	}
	return nil
}

// check settles the format, and finds out before any work whether the result
// can be written, and would replace none of the command's input files.
func (o *output) check(inputs ...string) error {
	if o.path == "-" {
		o.path, o.destination = "", toStdout
	}
	for ending, format := range formatOfEnding {
		if o.format == "" && strings.HasSuffix(strings.ToLower(o.path), ending) {
			o.format = format
		}
	}
	o.format = cmp.Or(o.format, "text")
	switch {
	case o.all && o.brief:
		return usagef("--all asks for more and --brief for less; give one of them")
	case !slices.Contains(o.formats, o.format) && o.format == sarifFormat:
		return usagef("--out %s ends as SARIF does, and this command names no lines; choose another name, or give --format", o.path)
	case !slices.Contains(o.formats, o.format):
		return usagef("--out %s ends as a profile does, and only run, test, attach and report make one; choose another name, or give --format", o.path)
	case o.format == pprofFormat && o.path == "" && isTerminal(o.stream()):
		return usagef("a profile is not for a terminal; add --out toll.pb.gz")
	}
	if old, err := os.Stat(o.path); err == nil && old.Mode().IsRegular() {
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(info, old) {
				return usagef("--out %s would replace the input %s; choose another name", o.path, input)
			}
		}
	}
	return checkWritable("out", o.path)
}

// checkBeside checks the file of another flag that writes one.
func (o *output) checkBeside(flag, path string) error {
	if path != "" && filepath.Clean(path) == filepath.Clean(o.path) {
		return usagef("--%s and --out both name %s; give each its own file", flag, path)
	}
	return checkWritable(flag, path)
}

func checkWritable(flag, path string) error {
	if path == "" {
		return nil
	}
	if err := checkReplaceable(flag, path); err != nil {
		return err
	}
	if err := scratch.CheckWritable(path); err != nil {
		return usagef("--%s %s cannot be written: %w; choose another path", flag, path, err)
	}
	return nil
}

// notes returns where to remark on progress: standard error, unless a script is to read JSON there.
func (o *output) notes() io.Writer {
	if o.format != "text" && o.path == "" && o.destination == toStderr && !isTerminal(o.std.Err) {
		return io.Discard
	}
	return o.std.Err
}

// show writes a result in any format but those of profiles and benchmarks.
func (o *output) show(result any) error {
	if o.brief {
		result = report.Brief(result)
	}
	root := moduleRoot(commandOf(result))
	return o.emit(func(w io.Writer) error {
		switch o.format {
		case "text":
			return o.writeText(w, result, root)
		case "markdown":
			return markdown.Write(w, o.arrange(result), o.all)
		case "html":
			return html.Write(w, o.arrange(result), html.Options{})
		case linesFormat:
			return annotations.Lines(w, layout.Annotations(result), fromWorkingFolder(root))
		case sarifFormat:
			return annotations.SARIF(w, layout.Annotations(result), fromRepository(root), recording.Version())
		case githubFormat:
			return errors.Join(annotations.GitHub(w, layout.Annotations(result), fromRepository(root)), addToJobSummary(result))
		}
		e := json.NewEncoder(w)
		if !o.brief {
			e.SetIndent("", "  ")
		}
		return e.Encode(result)
	})
}

// commandOf returns the workload of a result that names lines.
func commandOf(result any) []string {
	switch r := result.(type) {
	case *report.Report:
		return r.Command
	case *report.Proof:
		return r.Command
	case *report.Fixes:
		return r.Command
	}
	return nil
}

func (o *output) arrange(result any) *layout.Document {
	switch {
	case o.brief:
		return layout.Summary(result)
	case o.format == "text" && !o.all:
		return layout.Brief(result)
	}
	return layout.Of(result, o.all)
}

// addToJobSummary puts a result, in brief, on the page of the GitHub job that gotoll runs in, if there is one.
func addToJobSummary(result any) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("GITHUB_STEP_SUMMARY: %w", err)
	}
	return errors.Join(markdown.Write(f, layout.Summary(report.Brief(result)), false), f.Close())
}

func (o *output) writeText(w io.Writer, result any, root string) error {
	var options text.Options
	if o.path == "" {
		options = screen(o.stream())
	}
	if cwd, _ := os.Getwd(); cwd != root {
		options.Locate = fromWorkingFolder(root)
	}
	return text.Write(w, o.arrange(result), options)
}

// emit sends what fill writes to the file or the stream.
func (o *output) emit(fill func(io.Writer) error) error {
	if o.path == "" {
		return fill(o.stream())
	}
	if err := scratch.WriteFile(o.path, fill); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.path, err)
	}
	return nil
}

func (o *output) writeReport(r *report.Report, rec *model.Recording) error {
	switch o.format {
	case pprofFormat:
		charts.Charge(r, rec)
		err := o.emit(func(w io.Writer) error { return pprof.Write(w, r) })
		if errors.Is(err, pprof.ErrNoStacks) {
			return usageError{pprof.ErrNoStacks}
		}
		return err
	case "markdown", "html":
		charts.Draw(r, rec, o.all)
	}
	if !o.all {
		for _, s := range r.Subjects {
			s.Cycles, s.Series = nil, nil
		}
	}
	return o.show(r)
}
