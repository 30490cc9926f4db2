package gclog

import (
	"fmt"

	"gotoll/internal/core/model"
)

// A field is a number, or a name, on a line.
type field uint8

const (
	// Of gctrace.
	number field = iota
	start
	percent
	pause1
	scanPhase
	barrierPhase
	mark
	pause2
	pause1CPU
	scanCPU
	barrierCPU
	assist
	background
	idle
	pause2CPU
	trigger
	heapEnd
	live
	goal
	stacks
	globals
	procs

	// Of gcpacertrace.
	markShare
	markShareGoal
	scannedHeap
	scannedStacks
	scannedGlobals
	scanForecast
	lastLive
	exactTrigger
	exactEnd
	exactGoal
	overGoal
	assistRatio
	scannable
	sweptHeap
	sweptMeanwhile

	// Of scavtrace and scvg.
	returned
	returnedEagerly
	released
	inUseShare
	returnedMB
	inUseMB
	releasedMB
	consumedMB

	// Of schedtrace.
	schedTime
	idleProcs
	threads
	spinning
	idleThreads
	globalQueue
	localQueues
	queueCount // not printed: how many localQueues are summed

	// Of inittrace.
	initPackage
	initStart
	initTime
	initBytes
	initObjects

	// Of stackDebug, and of a stack overflow.
	oldLow
	oldPointer
	oldHigh
	newLow
	newHigh
	stackLimit

	// Those from here on give no figure.
	goroutine
	newPointer
	deltaSign
	unusedWhole
	unusedSigned
	unusedFloat

	fieldCount
)

// A form is how a field is printed.
type form uint8

const (
	whole   form = iota
	signed       // a whole number that may be negative
	millis       // as fmtNSAsMS prints: whole from 10 up, else two significant digits and at most three decimals
	seconds      // three decimals
	address      // 0x and hexadecimal digits
	queues       // whole numbers with spaces between; the value is their sum
	float        // any way that Go has printed one; it has no value here
	word         // up to a space
	delta        // the sign Δ or ∆, or what a code page made of it
)

// fields describes each field. Those with a meaning are explained for a pasted line, written as shown says.
var fields = [fieldCount]struct {
	form           form
	shown, meaning string
}{
	number:       {whole, "gc %s", "The cycle's number in this process, from 1."},
	start:        {seconds, "@%ss", "When the cycle began, from the start of the process."},
	percent:      {whole, "%s%%", "The GC's share of all Ps since the process began, idle hours included. It says little of this cycle, and leaves out allocating and sweeping."},
	pause1:       {millis, "%s ms clock", "First pause: every goroutine is stopped, so that marking can begin."},
	scanPhase:    {millis, "%s ms clock", "Scanning stacks and globals, while the program runs."},
	barrierPhase: {millis, "%s ms clock", "Turning write barriers on, while the program runs."},
	mark:         {millis, "%s ms clock", "Marking, while the program runs. This is no pause."},
	pause2:       {millis, "%s ms clock", "Second pause: every goroutine is stopped, so that marking can end."},
	pause1CPU:    {millis, "%s ms cpu", "The first pause times the Ps that it stopped; not a measurement of its own."},
	scanCPU:      {millis, "%s ms cpu", "Time spent on that scan."},
	barrierCPU:   {form: millis},
	assist:       {millis, "%s ms cpu", "Assists: your goroutines marked, in place of their own work, because they allocated. This adds latency."},
	background:   {millis, "%s ms cpu", "Marking by background workers, which take a quarter of the Ps."},
	idle:         {millis, "%s ms cpu", "Marking on Ps that had nothing else to run. It uses CPU but delays nothing."},
	pause2CPU:    {millis, "%s ms cpu", "The second pause times the Ps that it stopped."},
	trigger:      {whole, "%s MB", "Heap in use when the cycle began. MB is MiB, rounded down."},
	heapEnd:      {whole, "%s MB", "Heap in use when marking ended, garbage included."},
	live:         {whole, "%s MB", "The live heap: what was marked, with all that was allocated during marking."},
	goal:         {whole, "%s MB goal", "The heap size at which this cycle's marking was meant to end, as GOGC and GOMEMLIMIT set it."},
	stacks:       {whole, "%s MB stacks", "Goroutine stacks that were scanned; not the memory that stacks hold."},
	globals:      {whole, "%s MB globals", "Global variables that were scanned."},
	procs:        {whole, "%s P", "GOMAXPROCS: how many goroutines can run at once."},

	markShare:      {whole, "%s%% CPU", "The GC's share of the Ps while it marked. What is over the aim went to assists."},
	markShareGoal:  {whole, "%s exp.", "The share that the pacer aims for."},
	scannedHeap:    {whole, "%s B", "Heap that was searched for pointers."},
	scannedStacks:  {whole, "%s B", "Stacks that were searched."},
	scannedGlobals: {whole, "%s B", "Global variables that were searched."},
	scanForecast:   {whole, "%s B exp.", "What the pacer expected these three to add up to."},
	lastLive:       {whole, "%s B", "The live heap that the cycle before found."},
	exactTrigger:   {whole, "%s B", "The heap size that started the cycle."},
	exactEnd:       {whole, "%s B", "Heap in use when marking ended."},
	exactGoal:      {whole, "%s B", "The heap size at which marking was meant to end."},
	overGoal:       {signed, "∆goal %s", "Bytes by which marking ended over its goal, or under it if negative."},
	assistRatio:    {float, "ratio=%s", "Bytes that a goroutine must scan for each byte that it allocates during this cycle."},
	scannable:      {whole, "scan %s MB", "Heap that may hold pointers."},
	sweptHeap:      {whole, "%sMB", "Heap in use when sweeping ended."},
	sweptMeanwhile: {whole, "%sMB", "What was allocated during sweeping."},

	returned:        {whole, "%s KiB", "Memory returned to the operating system in the background since the last such line."},
	returnedEagerly: {whole, "%s KiB", "Memory returned at once, by a goroutine that allocated or by FreeOSMemory."},
	released:        {whole, "%s KiB", "Heap address space that stands returned now."},
	inUseShare:      {whole, "%s%% util", "Heap in use, as a share of the heap that is not returned."},
	returnedMB:      {whole, "%s MB", "Memory just returned to the operating system."},
	inUseMB:         {whole, "inuse: %s", "MiB of heap spans that hold objects."},
	releasedMB:      {whole, "released: %s", "MiB of heap address space that stand returned now."},
	consumedMB:      {whole, "consumed: %s", "MiB of heap that are not returned."},

	schedTime:   {whole, "%sms", "When this snapshot was taken, from the first one."},
	idleProcs:   {whole, "idleprocs=%s", "Ps with nothing to run."},
	threads:     {whole, "threads=%s", "Threads that the runtime has; those blocked in system calls and cgo add to them."},
	spinning:    {whole, "spinningthreads=%s", "Threads looking for work."},
	idleThreads: {whole, "idlethreads=%s", "Threads that are parked."},
	globalQueue: {whole, "runqueue=%s", "Goroutines waiting for a P in the global queue."},
	localQueues: {queues, "[%s]", "Goroutines waiting in each P's own queue, without the one that runs next."},

	initPackage: {word, "init %s", "The package that was initialised."},
	initStart:   {millis, "@%s ms", "When that began, from the start of the process."},
	initTime:    {millis, "%s ms clock", "How long it took. main waits for it."},
	initBytes:   {whole, "%s bytes", "Heap memory that it allocated."},
	initObjects: {whole, "%s allocs", "Heap objects that it allocated."},

	oldLow:     {address, "%s", "The low end of a goroutine's old stack, towards which it grows."},
	oldPointer: {address, "%s", "The stack pointer. The bytes from here to the high end are copied."},
	oldHigh:    {address, "%s", "The high end of the old stack."},
	newLow:     {address, "%s", "The low end of the new stack."},
	newHigh:    {address, "%s", "The high end of the new stack."},

	goroutine:    {form: address},
	newPointer:   {form: address},
	deltaSign:    {form: delta},
	unusedSigned: {form: signed},
	unusedFloat:  {form: float},
}

// explain says what each field of a record's text means.
func explain(text []byte) (list []model.Field) {
	r, m, ok := parseBare(text)
	if !ok {
		return nil
	}
	add := func(text, meaning string) { list = append(list, model.Field{Text: text, Meaning: meaning}) }
	for i, t := range m.format.tokens {
		f := fields[t.field]
		switch {
		case t.text == leakCheck:
			add(leakCheck[1:], "The goroutineleak profile asked for this cycle.")
		case t.text != "" || f.meaning == "":
		case t.field == goal && r.of[goal] >= noGoal:
			add(fmt.Sprintf(f.shown, m.textOf(text, i)), "No goal: the GC is off.")
		default:
			add(fmt.Sprintf(f.shown, m.textOf(text, i)), f.meaning)
		}
	}
	switch {
	case r.forced:
		add("(forced)", "The program asked for this, as with runtime.GC or debug.FreeOSMemory.")
	case r.kind == timerLine:
		add("GC forced", "No cycle had run for two minutes, so the runtime's timer starts one. The program did not ask for it.")
	}
	return list
}
