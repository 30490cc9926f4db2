package cli

import (
	"flag"
	"fmt"
	"strconv"

	"gotoll/internal/measure/probe"
	"gotoll/internal/measure/workload"
)

const defaultStackLog = 100

// A stackLogFlag is how many moves of stacks to list. Alone, the flag is a switch.
type stackLogFlag int

func (n *stackLogFlag) declare(flags *flag.FlagSet) {
	flags.Var(n, "trace-stacks", fmt.Sprintf("list the first %d growths and shrinks of stacks, in order; --trace-stacks=N lists N", defaultStackLog))
}

func (n *stackLogFlag) IsBoolFlag() bool { return true }

func (n *stackLogFlag) String() string { return strconv.Itoa(int(*n)) }

func (n *stackLogFlag) Set(text string) error {
	limit, err := strconv.Atoi(text)
	switch {
	case text == "true":
		limit = defaultStackLog
	case text == "false":
	case err != nil || limit < 1 || limit > probe.MaxStackLog:
		return fmt.Errorf("give a number of moves from 1 to %d", probe.MaxStackLog)
	}
	*n = stackLogFlag(limit)
	return nil
}

// apply asks a workload for the log, unless the flag's number was taken for its target.
func (n stackLogFlag) apply(w *workload.Workload) error {
	if n == 0 {
		return nil
	}
	if _, err := strconv.Atoi(w.Target[0]); err == nil && !w.Executable {
		return usagef("%s is no package; for that many moves, write --trace-stacks=%[1]s", w.Target[0])
	}
	w.StackLog = int(n)
	return nil
}
