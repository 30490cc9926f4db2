package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	prom "github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"gotoll/internal/core/unit"
)

// atOnce is how many queries run together, to be fair to a shared server.
const atOnce = 4

// A survey gathers every service's figures from the server. Its At is set by
// the first answer that has a row, so that all the rest are of the same instant.
type survey struct {
	Options
	client *client

	mu       sync.Mutex
	services map[string]*service // by key
	warnings []string            // the server's
}

// gather asks about client_golang's series, and then about those of OpenTelemetry's that the server has.
func (s *survey) gather(ctx context.Context) error {
	err := s.addLibrary(ctx, clientGolang())
	if errors.Is(err, errNotAPI) && s.client.leavePage() {
		err = s.addLibrary(ctx, clientGolang())
	}
	if err != nil {
		return err
	}
	others := openTelemetry()
	inUse, err := s.query(ctx, anchorsQuery(others, s.Selector))
	if err != nil {
		return err
	}
	for _, l := range others {
		isAnchor := func(row *prom.Sample) bool { return string(row.Metric[prom.MetricNameLabel]) == l.anchor.name }
		if !slices.ContainsFunc(inUse, isAnchor) {
			continue
		}
		if err := s.addLibrary(ctx, l); err != nil {
			return err
		}
	}
	if len(s.services) == 0 {
		return unusable("%s has no Go process: there is no %s, nor any of OpenTelemetry's Go metrics. Loosen --selector, "+
			"give --at for older data, or have it collect from programs that use client_golang or OpenTelemetry%s",
			s.client.URL(), promQL{s.Options, clientGolang()}.now(clientGolang().anchor),
			strings.Join(append([]string{""}, s.caveats()...), ". "))
	}
	return nil
}

// addLibrary adds the services that use a library, with their figures. A service with no running instance is left out.
func (s *survey) addLibrary(ctx context.Context, l library) error {
	q := promQL{s.Options, l}
	queries := q.queries()
	counts, err := s.query(ctx, queries[instances])
	if err != nil {
		return err
	}
	delete(queries, instances)
	added := s.addServices(l, counts)
	if len(added) == 0 {
		return nil
	}
	if err := s.addFigures(ctx, added, queries); err != nil {
		return err
	}
	for _, found := range added {
		f := found.figures
		if f[lowestPercent] != f[highestPercent] || f[lowestLimit] != f[highestLimit] {
			return s.addFigures(ctx, added, q.runningSettings()) // a rollout may just have changed them
		}
	}
	return nil
}

// addFigures asks some queries, and gives each row's value to its service, if that is among some.
func (s *survey) addFigures(ctx context.Context, services map[string]*service, queries map[figure]string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for f, expression := range queries {
		group.Go(func() error {
			rows, err := s.query(ctx, expression)
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, row := range rows {
				if found := services[s.key(row)]; found != nil {
					found.set(f, float64(row.Value))
				}
			}
			return err
		})
	}
	return group.Wait()
}

// addServices returns, by key, the services that are to be read from a library, given its count of their instances.
// One process may export through two libraries, so they are never added up. The one with more instances stands.
func (s *survey) addServices(l library, counts prom.Vector) map[string]*service {
	added := map[string]*service{}
	for _, row := range counts {
		key := s.key(row)
		found := newService(l, s.Options, row.Metric)
		found.set(instances, float64(row.Value))
		known := s.services[key]
		if known == nil || found.figures[instances] > known.figures[instances] {
			s.services[key], added[key] = found, found
		}
		if known != nil && (known.partial || found.figures[instances] != known.figures[instances]) {
			s.services[key].partial = true
		}
	}
	return added
}

// key tells a row's service from the others.
func (s *survey) key(row *prom.Sample) string {
	var values []prom.LabelValue
	for _, name := range s.By {
		values = append(values, row.Metric[prom.LabelName(name)])
	}
	return fmt.Sprintf("%q", values)
}

func (s *survey) query(ctx context.Context, expression string) (prom.Vector, error) {
	s.mu.Lock()
	at := s.At
	s.mu.Unlock()
	a, err := s.client.query(ctx, expression, at)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, a.warnings...)
	if s.At.IsZero() && len(a.rows) > 0 {
		s.At = a.rows[0].Timestamp.Time()
	}
	return a.rows, err
}

// caveats quotes the first few of the server's warnings.
func (s *survey) caveats() []string {
	const most = 3
	warnings := slices.Compact(slices.Sorted(slices.Values(s.warnings)))
	// Some releases of Prometheus 2 list remarks on a query's style among the warnings.
	warnings = slices.DeleteFunc(warnings, func(w string) bool { return strings.HasPrefix(w, "PromQL info:") })
	caveats := []string{}
	for _, warning := range warnings[:min(len(warnings), most)] {
		caveats = append(caveats, "The data may be partial, and figures too low. The server warned: "+s.client.Quote(warning))
	}
	if more := len(warnings) - most; more > 0 {
		caveats = append(caveats, fmt.Sprintf("The server gave %s more.", unit.Counted(float64(more), "warning")))
	}
	return caveats
}
