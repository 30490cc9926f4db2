package metric

// The metrics of resident memory, and of what holds the heap.
const (
	MemoryTotal   Name = "memory.total"
	MemoryLive    Name = "memory.live"
	MemoryGarbage Name = "memory.garbage"
	MemorySlack   Name = "memory.slack"
	MemoryFree    Name = "memory.free"
	MemoryStacks  Name = "memory.stacks"
	MemoryRuntime Name = "memory.runtime"
	MemoryFiles   Name = "memory.files"
	MemoryForeign Name = "memory.foreign"
	MemoryLimit   Name = "memory.limit"

	HeapReachable   Name = "heap.reachable"
	HeapHeld        Name = "heap.held"
	HeapHeldObjects Name = "heap.held_objects"
	HeapHeldAtEnd   Name = "heap.held_at_end"
	HeapEntries     Name = "heap.entries"
	HeapGrowth      Name = "heap.growth"
	HeapGrowthEach  Name = "heap.growth_per_request"
)

// MemoryParts returns the exclusive parts of MemoryTotal.
func MemoryParts() []Name {
	return []Name{MemoryLive, MemoryGarbage, MemorySlack, MemoryFree, MemoryStacks, MemoryRuntime, MemoryFiles, MemoryForeign}
}

var memoryDefinitions = []Definition{
	{MemoryTotal, Bytes, "Resident memory at the moment that its parts describe: the peak of a run, or when an input was taken."},
	{MemoryLive, Bytes, "Heap objects that are still reachable."},
	{MemoryGarbage, Bytes, "Heap objects that the GC has not yet collected. GOGC sets how much there may be."},
	{MemorySlack, Bytes, "Unused room in the spans that hold objects."},
	{MemoryFree, Bytes, "Free pages that the runtime has not yet returned to the system."},
	{MemoryStacks, Bytes, "The stacks of goroutines."},
	{MemoryRuntime, Bytes, "The runtime's own tables."},
	{MemoryFiles, Bytes, "Mapped files, such as the executable."},
	{MemoryForeign, Bytes, "The rest: C, mmap, and the package variables that were written."},
	{MemoryLimit, Bytes, "The limit of the container, or other control group, that the process ran in."},

	{HeapReachable, Bytes, "The heap that was reachable in the snapshot that the holders describe."},
	{HeapHeld, Bytes, "What would be freed if a holder let go. For a subject, that of all its holders."},
	{HeapHeldObjects, Count, "The objects in heap.held."},
	{HeapHeldAtEnd, Bytes, "A holder's heap.held in the last snapshot, where that of the peak is larger."},
	{HeapEntries, Count, "The elements of a holder that is a container, or the goroutines that are in its function."},
	{HeapGrowth, Bytes, "The change in a holder's heap since the start of the load, or else since an earlier snapshot."},
	{HeapGrowthEach, Bytes, "heap.growth for each request of the load."},
}
