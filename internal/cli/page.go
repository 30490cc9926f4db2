package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/scratch"
	"gotoll/internal/input/detect"
	"gotoll/internal/input/recording"
	"gotoll/internal/render/html"
	"gotoll/internal/render/layout"
	"gotoll/internal/render/live"
	"gotoll/internal/workflow/pipeline"
)

// A servedPage serves a command's report to a browser, live and then final, as --http asks.
// Without the flag, its methods do nothing.
type servedPage struct {
	address string
	out     *output
	server  *live.Server
}

func (p *servedPage) declare(flags *flag.FlagSet, usage string) {
	flags.StringVar(&p.address, "http", "", usage+" at `ADDR`; a bare port is on loopback, and 0 picks a free one")
}

// start listens, with a page that says what it is waiting for. The command must be wrapped by around.
func (p *servedPage) start(out *output, waiting string) error {
	p.out = out
	if p.address == "" {
		return nil
	}
	first, err := pageOf(layout.Waiting(waiting), html.Options{Live: true})
	if err != nil {
		return err
	}
	p.server, err = live.Listen(p.address, first)
	if err != nil {
		return usagef("--http %s: %w", p.address, err)
	}
	fmt.Fprintln(p.out.std.Err, "gotoll: the page is at", p.server.URL)
	if p.server.Exposed {
		fmt.Fprintln(p.out.std.Err, "gotoll: whoever can reach that port can read the page, with its source lines")
	}
	return nil
}

// around wraps a command, to stop the server when the command ends. If it fails
// before there is a report, an open page gets the error in place of one.
func (p *servedPage) around(command action) action {
	return func(ctx context.Context, args []string) (int, error) {
		status, err := command(ctx, args)
		if p.server == nil {
			return status, err
		}
		if err != nil {
			err = errors.Join(err, p.show(layout.Failed(err), html.Options{}))
		}
		p.server.Close()
		return status, err
	}
}

// follow makes the page live. soFar returns the recording up to now, or nil if there is nothing new to show.
func (p *servedPage) follow(ctx context.Context, soFar func() (*model.Recording, pipeline.Source)) {
	if p.server == nil {
		return
	}
	p.server.Offer(func() ([]byte, error) {
		rec, source := soFar()
		if rec == nil {
			return nil, nil
		}
		pipeline.Report(ctx, rec, source) // for the lines that it adds
		return sealed(rec)
	})
	p.server.Follow(func() []byte {
		rec, source := soFar()
		if rec == nil {
			return nil
		}
		d := p.arrange(pipeline.Report(ctx, rec, source), rec)
		page, _ := pageOf(d, html.Options{Live: true, Download: live.RecordingName}) // finish reports such an error
		return page
	})
}

// recordingOf opens a recording that is still being written, and gives it c as its only capture.
// It returns nil if there is no capture yet.
func recordingOf(folder recording.Dir, c *model.Capture) *model.Recording {
	rec, err := folder.Open()
	if c == nil || err != nil {
		return nil
	}
	rec.Captures = []*model.Capture{c}
	return rec
}

// finish shows the final report.
func (p *servedPage) finish(r *report.Report, rec *model.Recording) error {
	if p.server == nil {
		return nil
	}
	p.server.Offer(func() ([]byte, error) { return sealed(rec) })
	return p.show(p.arrange(r, rec), html.Options{Download: live.RecordingName})
}

func sealed(rec *model.Recording) ([]byte, error) {
	dir, err := scratch.Temp()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var content bytes.Buffer
	err = recording.Write(&content, rec, filepath.Join(dir, "download"))
	return content.Bytes(), err
}

// show makes a document the server's last page, unless it has one.
func (p *servedPage) show(d *layout.Document, o html.Options) error {
	page, err := pageOf(d, o)
	if err != nil {
		return err
	}
	p.server.Finish(page)
	return nil
}

func (p *servedPage) arrange(r *report.Report, rec *model.Recording) *layout.Document {
	charts.Draw(r, rec, p.out.all)
	return layout.Of(r, p.out.all)
}

func pageOf(d *layout.Document, o html.Options) ([]byte, error) {
	var page bytes.Buffer
	if err := html.Write(&page, d, o); err != nil {
		return nil, err
	}
	return page.Bytes(), nil
}

// hold goes on serving until gotoll is told to stop.
func (p *servedPage) hold(ctx context.Context) {
	if p.server != nil && ctx.Err() == nil {
		fmt.Fprintf(p.out.std.Err, "gotoll: serving %s until Ctrl-C\n", p.server.URL)
		<-ctx.Done()
	}
}

// holdAtTerminal is hold for a command that a script expects to end by itself.
func (p *servedPage) holdAtTerminal(ctx context.Context) {
	if isTerminal(p.out.std.In) && isTerminal(p.out.std.Err) {
		p.hold(ctx)
	}
}

// followInput returns standard input, and shows what has come through it so far.
func (p *servedPage) followInput(ctx context.Context, files []string, o detect.Options) io.Reader {
	if p.server == nil || !slices.Contains(files, "-") {
		return p.out.std.In
	}
	tail := &live.Tail{Limit: 16 << 20}
	p.follow(ctx, func() (*model.Recording, pipeline.Source) {
		lines, cut := tail.Lines()
		o.Stdin = bytes.NewReader(lines)
		rec, source, err := loadFiles(files, o)
		if err != nil {
			return nil, source // as before the first cycle
		}
		for _, c := range rec.Captures {
			if cut {
				c.Limit("Until the input ends, this covers only its last %s.", unit.Bytes(float64(len(lines))))
			}
		}
		return rec, source
	})
	return io.TeeReader(p.out.std.In, tail)
}
