package bill

import (
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// WaitKind returns what the programmer was waiting for, given what the runtime saw and the stack. For work it is OwnCPU.
func WaitKind(reason model.Reason, stack model.Stack) metric.Name {
	caller := blockingCaller(stack)
	switch reason {
	case model.Working:
		return metric.OwnCPU
	case model.ForCore, model.ForThread, model.Queued:
		return metric.WaitCPU
	case model.ForGC:
		return metric.WaitGC
	case model.OnLock:
		if within(stack, "runtime.gcStart", "runtime.gcMarkDone", "runtime.stopTheWorld") {
			return metric.WaitGC
		}
		return metric.WaitLock
	case model.OnPoller:
		if within(stack, "net.") {
			return metric.WaitNetwork
		}
		return metric.WaitSyscall
	case model.InCall:
		switch {
		case within(stack, "net._C", "net.cgo"): // the system's resolver
			return metric.WaitNetwork
		case within(stack, "net.(*netFD)."): // a call on a socket never blocks, so its thread was put aside
			return metric.WaitCPU
		}
		return metric.WaitSyscall
	}
	switch {
	case !caller.Yours && (reason == model.OnReader || isNetworkClient(caller.Function)):
		return metric.WaitNetwork
	case reason == model.OnTimer:
		return metric.WaitSleep
	}
	return metric.WaitChannel
}

// isNetworkClient reports whether a function waits on a channel only for what the network brings.
func isNetworkClient(function string) bool {
	return startsWithAny(function, "net.", "net/http.", "net/http/internal/http2.", "golang.org/x/net/http2.",
		"google.golang.org/grpc/internal/transport.") &&
		!startsWithAny(function, "net/http.(*timeoutHandler).", "net/http.(*Server).", "net.(*pipe).")
}

func startsWithAny(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// within reports whether a function below the user's nearest frame has one of some prefixes.
func within(stack model.Stack, prefixes ...string) bool {
	for _, f := range stack {
		if f.Yours {
			break
		}
		if startsWithAny(f.Function, prefixes...) {
			return true
		}
	}
	return false
}

// blockingCaller returns the first frame outside the runtime and the primitives that block. It is zero if there is none.
func blockingCaller(stack model.Stack) model.Frame {
	for _, f := range stack {
		if f.Yours || !f.InRuntime() && !startsWithAny(f.Function, "sync.", "internal/", "syscall.", "time.", "golang.org/x/sys/") {
			return f
		}
	}
	return model.Frame{}
}

// lineOf returns the user's nearest line in the first of some stacks that has one, or else the first's blocking caller.
func lineOf(stacks ...model.Stack) model.Frame {
	for _, stack := range stacks {
		if f, ok := stack.Yours(); ok {
			return f
		}
	}
	return blockingCaller(stacks[0])
}
