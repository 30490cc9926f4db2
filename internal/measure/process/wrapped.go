package process

// A wrapper such as sudo or time starts the program as a child, and stays. The figures must be the program's.

// pollWrapped looks for the program below its wrapper until it is found, and then reads it.
func (r *Run) pollWrapped() {
	if r.wrapped == nil && len(r.program.Wrapper) > 0 && r.meter.alive {
		if pid := findBelow(r.meter.pid, r.program.Path); pid != 0 && pid != r.meter.pid {
			r.wrapped = newMeter()
			r.wrapped.pid, r.wrapped.start = pid, r.meter.start
		}
	}
	if r.wrapped != nil {
		r.wrapped.poll()
	}
}

// programMeter returns the meter of the program's own process.
func (r *Run) programMeter() *meter {
	if r.wrapped != nil {
		return r.wrapped
	}
	return r.meter
}

// PID returns the id of the program's own process or, until that is found, its wrapper's.
func (r *Run) PID() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.programMeter().pid
}
