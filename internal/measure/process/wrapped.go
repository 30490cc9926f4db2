package process

import "cmp"

// A wrapper such as sudo or time starts the program as a child, and stays. The figures must be the program's.

// findWrapped gives the program its one meter, if it is found below its wrapper
// or else has told its own id through the probes. That id is zero if it has not.
func (r *Run) findWrapped(told int) {
	pid := told
	if r.meter.alive {
		pid = cmp.Or(findBelow(r.meter.pid, r.program.Path), told)
	}
	if pid != 0 && pid != r.meter.pid {
		r.wrapped = newMeter()
		r.wrapped.pid, r.wrapped.start = pid, r.meter.start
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
