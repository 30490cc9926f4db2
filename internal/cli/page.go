package cli

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"

	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/detect"
	"gotoll/internal/input/recording"
	"gotoll/internal/render/html"
	"gotoll/internal/render/layout"
	"gotoll/internal/render/live"
	"gotoll/internal/workflow/pipeline"
)

// A servedPage is what --http asks for. Without the flag, its methods do nothing.
type servedPage struct {
	address string
	out     *output
	server  *live.Server
}

func (p *servedPage) declare(flags *flag.FlagSet, usage string) {
	flags.StringVar(&p.address, "http", "", usage+" at `ADDR`; a bare port is on loopback, and 0 picks a free one")
}

// start listens, with a page that says what it is waiting for. Call stop afterwards.
func (p *servedPage) start(out *output, waiting string) (err error) {
	p.out = out
	if p.address == "" {
		return nil
	}
	var first bytes.Buffer
	if err := html.Write(&first, layout.Waiting(waiting), html.Options{Live: true}); err != nil {
		return err
	}
	p.server, err = live.Listen(p.address, first.Bytes())
	if err != nil {
		return usagef("--http %s: %w", p.address, err)
	}
	fmt.Fprintln(p.out.std.Err, "gotoll: the page is at", p.server.URL)
	if p.server.Exposed {
		fmt.Fprintln(p.out.std.Err, "gotoll: whoever can reach that port can read the page, with its source lines")
	}
	return nil
}

func (p *servedPage) stop() {
	if p.server != nil {
		p.server.Close()
	}
}

// follow shows the recording so far, which is nil if there is nothing new to show.
func (p *servedPage) follow(ctx context.Context, soFar func() (*model.Recording, pipeline.Source)) {
	if p.server == nil {
		return
	}
	p.server.Follow(func() []byte {
		rec, source := soFar()
		if rec == nil {
			return nil
		}
		page, _ := p.draw(pipeline.Report(ctx, rec, source), rec, html.Options{Live: true}) // finish reports such an error
		return page
	})
}

// recordingOf returns a recording that is under way with one capture for its own, or nil if there is none.
func recordingOf(folder recording.Dir, c *model.Capture) *model.Recording {
	rec, err := recording.Open(string(folder))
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
	page, err := p.draw(r, rec, html.Options{})
	if err == nil {
		p.server.Finish(page)
	}
	return err
}

func (p *servedPage) draw(r *report.Report, rec *model.Recording, o html.Options) ([]byte, error) {
	var page bytes.Buffer
	charts.Draw(r, rec, p.out.all)
	if err := html.Write(&page, layout.Of(r, p.out.all), o); err != nil {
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
