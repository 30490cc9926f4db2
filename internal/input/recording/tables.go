package recording

import "gotoll/internal/core/model"

// tables lists a capture's profiles. Each binding serves writing and reading,
// so the two cannot drift apart. The names are part of the format.
func tables(c *model.Capture) []table {
	return []table{
		timed("cpu", "samples", "cpu", &c.CPU),
		timed("handoffs", "handoffs", "delay", &c.Handoffs),
		timed("resumes", "switches", "delay", &c.Resumes),
		timed("assists", "assists", "time", &c.Assists),
		timed("assist-waits", "waits", "delay", &c.AssistWaits),
		timed("forced-gcs", "calls", "time", &c.ForcedGCs),
		poolCalls("pool-misses", "misses", &c.Misses),
		poolCalls("pool-puts", "puts", &c.Puts),
		poolCalls("pool-large-puts", "puts", &c.LargePuts),
		bind("allocs", &c.Allocs, func(a *model.Alloc) row {
			return sampleRow(&a.Sample, []field{count("pointers", &a.Pointers)},
				count("samples", &a.Samples),
				count("inuse_objects", &a.LiveObjects), size("inuse_space", &a.LiveBytes),
				count("alloc_objects", &a.Objects), size("alloc_space", &a.Bytes))
		}),
		bind("stack-moves", &c.Moves, func(m *model.Move) row {
			return sampleRow(&m.Sample, []field{size("from", &m.From), size("to", &m.To)},
				count("moves", &m.Count), size("copied", &m.Copied))
		}),
		bind("goroutines", &c.Goroutines, func(g *model.GoSite) row {
			return row{
				stack: &g.Stack, name: &g.Owner,
				labels: []field{count("go", &g.ID), size("start_min", &g.StartMin), size("start_max", &g.StartMax), count("unplaced", &g.Unplaced)},
				values: []field{
					count("switches", &g.Switches), count("peak", &g.Peak), count("alive", &g.Alive),
					size("peak_space", &g.Bytes), count("created", &g.Created),
				},
			}
		}),
		bind("sightings", &c.Sightings, func(s *model.Sighting) row {
			r := sampleRow(&s.Sample, []field{{"waited", "minutes", &s.Minutes}},
				count("locked", &s.Locked), count("leaked", &s.Leaked), count("goroutines", &s.Count))
			r.name = &s.State
			return r
		}),
		bind("pools", &c.Pools, func(p *model.Pool) row {
			return row{
				stack: &p.Stack, name: &p.Name,
				labels: []field{count("pool", &p.ID), size("item_max", &p.ItemMax)},
				values: []field{
					count("private", &p.Private), count("shared", &p.Shared), count("stolen", &p.Stolen),
					count("victim", &p.Victim), count("puts", &p.Puts), count("dropped", &p.Dropped), count("misses", &p.Misses),
				},
			}
		}),
	}
}

func timed(member, events, time string, rows *[]model.Timed) table {
	return bind(member, rows, func(t *model.Timed) row {
		return sampleRow(&t.Sample, nil, count(events, &t.Count), field{time, "nanoseconds", &t.Nanos})
	})
}

func poolCalls(member, calls string, rows *[]model.PoolCall) table {
	return bind(member, rows, func(p *model.PoolCall) row {
		return sampleRow(&p.Sample, []field{count("pool", &p.Pool), size("size", &p.Size)}, count(calls, &p.Count))
	})
}

func sampleRow(s *model.Sample, labels []field, values ...field) row {
	return row{stack: &s.Stack, labels: append(labels, count("go", &s.Go)), values: values}
}

func count(name string, at *int64) field { return field{name, "count", at} }
func size(name string, at *int64) field  { return field{name, "bytes", at} }
