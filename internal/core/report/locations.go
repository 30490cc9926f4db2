package report

import "slices"

// Locations returns every place in the code that a subject's bill names, so that they can be given their source.
func (s *Subject) Locations() []*Location {
	var all []*Location
	for _, site := range s.Sites {
		all = append(all, &site.At, site.Yours, site.AllocatedAt, site.Behind)
		all = append(all, site.Tail.locations()...)
		for i := range site.Frames {
			all = append(all, &site.Frames[i].At)
		}
		for i := range site.Calls {
			all = append(all, &site.Calls[i].At)
		}
		for _, state := range site.States {
			all = append(all, state.At, state.Yours)
		}
		for _, callers := range [][]Caller{site.Misses, site.LargePuts} {
			for i := range callers {
				all = append(all, &callers[i].At, callers[i].Yours)
			}
		}
	}
	all = append(all, s.Tail.locations()...)
	if s.Spare != nil {
		all = append(all, s.Spare.At, s.Spare.Behind)
	}
	if s.Overflow != nil {
		for i := range s.Overflow.Repeats {
			all = append(all, &s.Overflow.Repeats[i])
		}
	}
	if s.Crash != nil {
		all = append(all, s.Crash.At)
	}
	if s.StackLog != nil {
		for _, step := range s.StackLog.Steps {
			all = append(all, step.At, step.Yours, step.Go)
		}
	}
	return slices.DeleteFunc(all, func(l *Location) bool { return l == nil })
}
