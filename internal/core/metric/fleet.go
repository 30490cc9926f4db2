package metric

// The metrics of a service with many instances.
const (
	GCCores      Name = "gc.cores"
	GCCoresSaved Name = "gc.cores_saved"
	GCCoresShare Name = "gc.cores_share"
	GCLive       Name = "gc.live"
	ProcessCores Name = "process.cores"
	ProcessRSS   Name = "process.rss"
	StackBytes   Name = "stack.bytes"
)

var fleetDefinitions = []Definition{
	{GCCores, PerSecond, "Cores that the GC keeps busy, over all of a service's instances."},
	{GCCoresSaved, PerSecond, "Cores that the recommended setting would save, over all of a service's instances."},
	{GCCoresShare, Ratio, "gc.cores as a share of process.cores."},
	{GCLive, Bytes, "The mean live heap of one instance."},
	{ProcessCores, PerSecond, "Cores in use, over all of a service's instances."},
	{ProcessRSS, Bytes, "The mean resident memory of one instance."},
	{StackBytes, Bytes, "The mean memory in goroutine stacks of one instance."},
}
