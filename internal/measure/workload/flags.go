package workload

// gotoll's own flags mix with the go command's, so they are taken one at a time and not by FlagSet.Parse.

import (
	"flag"
	"fmt"

	"gotoll/internal/core/suggest"
	"gotoll/internal/host/toolchain"
)

// TakeOwnFlag sets the flag of gotoll's at the start of args, and returns the
// arguments after it. It returns flag.ErrHelp for -h.
func TakeOwnFlag(args []string, own *flag.FlagSet) (rest []string, err error) {
	name, _, _ := toolchain.CutFlag(args[0])
	if asksForHelp(name) {
		return nil, flag.ErrHelp
	}
	f := own.Lookup(name)
	if f == nil {
		return nil, unknownFlag(args[0], name, own)
	}
	value, hasValue, rest, err := takeValue(args, !IsSwitch(f))
	if err != nil {
		return nil, err
	}
	if !hasValue {
		value = "true"
	}
	if err := own.Set(name, value); err != nil {
		return nil, fmt.Errorf("--%s %s: %w", name, value, err)
	}
	return rest, nil
}

func asksForHelp(name string) bool { return name == "h" || name == "help" }

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// takeValue returns the value of the flag at the start of args. That follows an
// equals sign, or else is the next argument if the flag needs one.
func takeValue(args []string, needed bool) (value string, hasValue bool, rest []string, err error) {
	_, value, hasValue = toolchain.CutFlag(args[0])
	switch {
	case hasValue || !needed:
		return value, hasValue, args[1:], nil
	case len(args) == 1:
		return "", false, nil, fmt.Errorf("%s needs a value", args[0])
	}
	return args[1], true, args[2:], nil
}

// IsSwitch reports whether a flag takes no value.
func IsSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}

// ListedFlags returns the flags to tell users of. One without a usage is an old name, which only goes on working.
func ListedFlags(own *flag.FlagSet) []*flag.Flag {
	var listed []*flag.Flag
	own.VisitAll(func(f *flag.Flag) {
		if f.Usage != "" {
			listed = append(listed, f)
		}
	})
	return listed
}

func unknownFlag(word, name string, own *flag.FlagSet) error {
	var names []string
	for _, f := range ListedFlags(own) {
		names = append(names, f.Name)
	}
	if near, ok := suggest.Nearest(name, names); ok {
		return fmt.Errorf("unknown flag %s; did you mean --%s?", word, near)
	}
	return fmt.Errorf("unknown flag %s; see `gotoll help %s`, and put a program's own flags after it", word, own.Name())
}
