package process

import (
	"slices"

	"gotoll/internal/core/model"
)

// Bounds that keep a run of any length in fixed memory and disk.
const (
	maxPoints = 2048
	maxCycles = 200_000
)

// A series keeps evenly spaced points. When it is full it drops every other
// one, and from then on takes half as many.
type series struct {
	points  []model.Point
	halved  int
	offered int
	last    model.Point
}

func (s *series) add(p model.Point) {
	s.last = p
	due := s.offered%(1<<s.halved) == 0
	s.offered++
	if !due {
		return
	}
	if len(s.points) == maxPoints {
		for i := range maxPoints / 2 {
			s.points[i] = s.points[2*i]
		}
		s.points = s.points[:maxPoints/2]
		s.halved++
	}
	s.points = append(s.points, p)
}

// all returns the points kept, and always the last one offered.
func (s *series) all() []model.Point {
	if len(s.points) == 0 || s.points[len(s.points)-1] == s.last {
		return slices.Clone(s.points)
	}
	return append(slices.Clone(s.points), s.last)
}

// keepRecent appends to a list of cycles, forgetting the oldest tenth when it is full.
func keepRecent[T any](cycles []T, more ...T) []T {
	cycles = append(cycles, more...)
	if len(cycles) > maxCycles {
		return slices.Delete(cycles, 0, len(cycles)-maxCycles*9/10)
	}
	return cycles
}
