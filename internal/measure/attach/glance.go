package attach

import (
	"bytes"
	"io"
	"os"
	"sync"

	"gotoll/internal/core/model"
	"gotoll/internal/input/detect"
)

// livePieces is the most CPU profiles that a watched measurement is cut into.
const livePieces = 10

// A Glance returns what a measurement has gathered so far, or nil if that is nothing. It sends no request.
type Glance func() (*model.Capture, detect.Files)

// progress keeps the answers that have come so far. They stay as bytes, and each
// glance reads them anew, because joining captures uses them up.
type progress struct {
	mu       sync.Mutex
	trace    *os.File // as much as has come
	profiles [][]byte // the pieces of the CPU profile
}

// start begins a window, with its trace in a scratch folder. It drops what an earlier window left.
func (p *progress) start(dir string) (err error) {
	p.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.profiles = nil
	p.trace, err = os.CreateTemp(dir, "trace")
	return err
}

func (p *progress) close() {
	if p.trace != nil {
		p.trace.Close()
	}
}

func (p *progress) addProfile(profile []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.profiles = append(p.profiles, profile)
}

func (s *Service) glance(p *progress, plan Plan) (*model.Capture, detect.Files) {
	p.mu.Lock()
	profiles, trace := p.profiles, p.trace
	p.mu.Unlock()
	var parts []*model.Capture
	for _, profile := range profiles {
		if c, err := readAs(model.CPUProfile, bytes.NewReader(profile)); err == nil {
			parts = append(parts, c)
		}
	}
	if c, err := readAs(model.Trace, io.NewSectionReader(trace, 0, maxTraceBytes)); err == nil {
		c.Limits = nil // it breaks off only because the rest is still to come
		parts = append(parts, c)
	}
	c, files, err := s.combine(plan.Workspace, result{parts: parts})
	if err == nil {
		c.Limit("The heap and the goroutines come at the end, after %d s.", plan.Seconds)
	}
	return c, files
}
