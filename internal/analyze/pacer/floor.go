package pacer

import (
	"fmt"
	"math"
)

// LeastFloorRoom and MostFloorRoom bound, in bytes, how much further a heap floor lets the heap grow before a cycle.
const LeastFloorRoom, MostFloorRoom = 4 << 20, 64 << 20

// FloorRoom returns the room that suits a live heap of so many bytes: twice as much, and at least 16 MiB.
func FloorRoom(live float64) int64 {
	return min(max(2*int64(live)/LeastFloorRoom*LeastFloorRoom, 16<<20), MostFloorRoom)
}

// FloorBudget returns a round size, as a flag takes it, within which a program with some peak of resident bytes can have that room.
func FloorBudget(peak float64, room int64) string {
	const step = 16 // MiB
	return fmt.Sprintf("%.0fMiB", step*math.Ceil((peak+1.5*float64(room))/(step<<20)))
}
