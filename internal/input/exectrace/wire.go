package exectrace

import (
	"encoding/binary"
	"errors"
)

// The format of Go 1.22 and later, which internal/trace/tracev2 defines. A
// trace is batches. A batch holds one table, or events of one thread in order.
// Each event is a byte for its type and then numbers, the first of which is
// the time since the one before.

// What a batch, or the content of one, begins with.
const (
	plainBatch        = 1
	stackTable        = 2
	stackRow          = 3
	stringTable       = 4
	stringRow         = 5
	cpuSamples        = 6
	clockRate         = 8
	experimentalBatch = 49
	clockTable        = 50 // from Go 1.25 the clock rate is in one
	endOfPart         = 52 // it stands alone
)

// The events that matter here, with their numbers after the time.
const (
	evProcs          = 9  // GOMAXPROCS, stack
	evProcStart      = 10 // P, turn
	evProcStatus     = 13 // P, state
	evCreate         = 14 // goroutine, its stack, the creator's
	evCreateInC      = 15 // goroutine
	evStart          = 16 // goroutine, turn
	evEnd            = 17
	evEndInC         = 18
	evStop           = 19 // reason, stack
	evBlock          = 20 // reason, stack
	evUnblock        = 21 // goroutine, turn, stack
	evSyscall        = 22 // the P's turn, stack
	evSyscallEnd     = 23
	evSyscallBlocked = 24
	evStatus         = 25 // goroutine, thread, state
	evStopWorld      = 26 // reason, stack
	evStartWorld     = 27
	evCycle          = 29 // number, stack
	evMarked         = 30 // number
	evSweep          = 32 // stack
	evSweepEnd       = 33 // bytes swept and freed
	evAssist         = 35 // stack
	evAssistEnd      = 36
	evHeap           = 37 // bytes
	evGoal           = 38 // bytes
	evLabel          = 39 // text
	evSwitch         = 45 // goroutine, turn
	evSwitchEnd      = 46 // goroutine, turn
	evCreateBlocked  = 47 // as evCreate
	evStatusStack    = 48 // as evStatus, and its stack
)

// fieldCounts gives how many numbers each type of event has, with the time. It is zero for what is no event.
var fieldCounts = [256]uint8{
	evProcs: 3, evCreate: 4, evCreateInC: 2, evStart: 3, evEnd: 1, evEndInC: 1, evStop: 3, evBlock: 3, evUnblock: 4,
	evSyscall: 3, evSyscallEnd: 1, evSyscallBlocked: 1, evStatus: 4, evStopWorld: 3, evStartWorld: 1, evCycle: 3, evMarked: 2,
	evSweep: 2, evSweepEnd: 3, evAssist: 2, evAssistEnd: 1, evHeap: 2, evGoal: 2, evLabel: 2,
	evProcStart: 3, evProcStatus: 3, evSwitch: 3, evSwitchEnd: 3, evCreateBlocked: 4, evStatusStack: 5,

	11: 1, 12: 4, // a P stops, or is taken from a thread in a system call
	28: 2, 31: 2, 34: 2, // a cycle, a sweep or an assist goes on from the last part
	40: 5, 41: 3, 42: 4, 43: 4, 44: 5, // the program's own tasks, regions and logs
	128: 4, 129: 4, 130: 2, 131: 3, 132: 3, 133: 2, 134: 3, 135: 3, 136: 2, // with GODEBUG=traceallocfree=1
}

// errMalformed is the error for bytes that the format does not allow.
var errMalformed = errors.New("a batch of events is malformed")

// numbers reads from a batch. Past the end, or at a bad number, it gives zeros and is broken.
type numbers struct {
	data   []byte
	broken bool
}

func (n *numbers) next() uint64 {
	if len(n.data) > 0 && n.data[0] < 0x80 { // as most are
		value := n.data[0]
		n.data = n.data[1:]
		return uint64(value)
	}
	value, length := binary.Uvarint(n.data)
	if length <= 0 {
		n.data, n.broken = nil, true
		return 0
	}
	n.data = n.data[length:]
	return value
}

func (n *numbers) text() string {
	length := n.next()
	if length > uint64(len(n.data)) {
		n.data, n.broken = nil, true
		return ""
	}
	text := string(n.data[:length])
	n.data = n.data[length:]
	return text
}
