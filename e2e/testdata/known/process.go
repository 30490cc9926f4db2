package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"syscall"
	"testing"
	"time"
)

// end does a known amount of work and then ends in some way.
func end(how func()) func() {
	return func() {
		doublings()
		how()
	}
}

func overflow() {
	debug.SetMaxStack(1 << 20)
	descend(1 << 20)
}

// wait prints its process id and waits to be killed.
func wait() {
	fmt.Println(os.Getpid())
	time.Sleep(time.Minute)
}

// trap exits with 10 plus the number of signals that it gets.
func trap() {
	caught := make(chan os.Signal, 8)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	fmt.Println(os.Getpid())
	<-caught
	time.Sleep(time.Second)
	os.Exit(11 + len(caught))
}

// replace becomes a program that runs long enough for a forgotten profiling timer to kill it.
func replace() {
	syscall.Exec("/bin/sh", []string{"sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; exit 4"}, os.Environ())
}

func children() {
	for range 200 {
		if err := exec.Command(os.Args[0], "leap").Run(); err != nil {
			panic(err)
		}
	}
}

// watchSelf prints what the program can see of itself, then writes its own CPU profile and trace.
func watchSelf() {
	files, _ := os.ReadDir("/dev/fd")
	fmt.Println("goroutines", runtime.NumGoroutine(), "files", len(files))
	fmt.Println("allocations", testing.AllocsPerRun(100, func() {
		busy.Put(busy.Get())
		sink = list(3)
	}))
	for range 2 {
		var events bytes.Buffer
		profile, _ := os.Create(os.Args[2])
		fmt.Println(pprof.StartCPUProfile(profile), trace.Start(&events))
		sink = compute()
		trace.Stop()
		pprof.StopCPUProfile()
		fmt.Println(bytes.HasPrefix(events.Bytes(), []byte("go 1.")), pprof.WriteHeapProfile(io.Discard))
	}
}

// fewObjects makes 400 objects, too few to fill the span that they are in.
func fewObjects() {
	for range 400 {
		sink = new([2]*int)
	}
}

func killed() {
	fewObjects()
	syscall.Kill(os.Getpid(), syscall.SIGKILL)
	time.Sleep(time.Minute)
}

// brokenPipe prints until nobody reads.
func brokenPipe() {
	fewObjects()
	for line := []byte("y\n"); ; {
		os.Stdout.Write(line)
	}
}

// idle sleeps, which leaves the runtime's monitor thread as much to do as the program.
func idle() {
	for range 200 {
		time.Sleep(time.Millisecond)
	}
}

// lateSignals asks for samples faster than any kernel's tick delivers them.
func lateSignals() {
	runtime.SetCPUProfileRate(10_000)
	sink = compute()
}
