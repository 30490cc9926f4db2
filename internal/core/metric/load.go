package metric

// The metrics of a server under load.
const (
	LoadRequests      Name = "load.requests"
	LoadErrors        Name = "load.errors"
	LoadRate          Name = "load.rate"
	LoadP50           Name = "load.p50"
	LoadP90           Name = "load.p90"
	LoadP99           Name = "load.p99"
	LoadMax           Name = "load.max"
	LoadRequestsPerGC Name = "load.requests_per_gc"
)

var loadDefinitions = []Definition{
	{LoadRequests, Count, "Requests that ended, well or badly. Under --load, every other metric covers the load's window only."},
	{LoadErrors, Count, "Requests that failed, or were answered with a status of 400 or more."},
	{LoadRate, PerSecond, "Requests a second."},
	{LoadP50, Seconds, "The median time to the end of an answer. At a fixed --rate it runs from when the request was due, so it counts every queue."},
	{LoadP90, Seconds, "The time within which 90% of requests ended."},
	{LoadP99, Seconds, "The time within which 99% of requests ended."},
	{LoadMax, Seconds, "The time of the slowest request."},
	{LoadRequestsPerGC, Count, "Requests for each GC cycle."},
}
