package metric

import "slices"

// The metrics of waiting, and of a server's requests.
const (
	WaitLock       Name = "wait.lock"
	WaitChannel    Name = "wait.channel"
	WaitNetwork    Name = "wait.network"
	WaitSyscall    Name = "wait.syscall"
	WaitSleep      Name = "wait.sleep"
	WaitCPU        Name = "wait.cpu"
	WaitGC         Name = "wait.gc"
	WaitDelay      Name = "wait.delay"
	WaitShare      Name = "wait.share"
	WaitGoroutines Name = "wait.goroutines"

	RequestCount Name = "request.count"
	RequestP50   Name = "request.p50"
	RequestP99   Name = "request.p99"
	RequestMax   Name = "request.max"
	RequestCPU   Name = "request.cpu"

	CPUQuota          Name = "cpu.quota"
	CPUContainer      Name = "cpu.container"
	CPUThrottled      Name = "cpu.throttled"
	CPUThrottledShare Name = "cpu.throttled_share"
)

var waitDefinitions = []Definition{
	{WaitLock, Seconds, "Time blocked on a mutex. Like each wait, it is summed over goroutines, idle ones too."},
	{WaitChannel, Seconds, "Time blocked on a channel, a WaitGroup or a Cond, until another goroutine acted."},
	{WaitNetwork, Seconds, "Time blocked on the network, also in a client that waits for it on a channel."},
	{WaitSyscall, Seconds, "Time blocked in a system call or in C, or on a pipe. Time on a core is not counted."},
	{WaitSleep, Seconds, "Time asleep, or blocked until a timer fired."},
	{WaitCPU, Seconds, "Time ready to run without a core."},
	{WaitGC, Seconds, "Time lost to the GC: in assists and pauses, and ready to run while it had the cores."},
	{WaitDelay, Seconds, "The part of the blocked time that held up a request, a benchmark's operation or the main goroutine."},
	{WaitShare, Ratio, "wait.delay as a share of the time of those."},
	{WaitGoroutines, Count, "Goroutines that a dump or a goroutine profile found waiting."},

	{RequestCount, Count, "Requests that net/http's server handled."},
	{RequestP50, Seconds, "Their median time, to within 0.2%, from the server's being woken for one to its handler's return."},
	{RequestP99, Seconds, "The time within which 99% of them were handled."},
	{RequestMax, Seconds, "The time of the slowest of them."},
	{RequestCPU, Seconds, "Time on a core of the goroutines that served a route's requests, without assists."},

	{CPUQuota, Count, "The cores' worth of CPU that the container may use."},
	{CPUContainer, Seconds, "CPU time of all processes under that quota."},
	{CPUThrottled, Seconds, "Time for which the kernel stopped the container at its quota, summed over cores."},
	{CPUThrottledShare, Ratio, "The share of the quota's periods in which it did."},
}

// Blocked returns the kinds of wait that happen at a line.
func Blocked() []Name { return []Name{WaitLock, WaitChannel, WaitNetwork, WaitSyscall, WaitSleep} }

// IsBlocked reports whether a metric is one of those.
func (n Name) IsBlocked() bool { return slices.Contains(Blocked(), n) }

// Waits returns every kind of wait.
func Waits() []Name { return append(Blocked(), WaitCPU, WaitGC) }
