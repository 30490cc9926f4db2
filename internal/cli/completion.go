package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/lab"
)

// completeCommand is what the scripts run, with the words up to the cursor. It
// prints a candidate on each line. With none, the shell offers files.
const completeCommand = "-complete"

var completionScripts = map[string]string{
	"bash": `_gotoll() {
	local IFS=$'\n'
	COMPREPLY=($("$1" -complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null))
}
complete -o default -F _gotoll gotoll
`,
	"zsh": `#compdef gotoll
_gotoll() {
	local -a found
	found=(${(f)"$($words[1] -complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (($#found)); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _gotoll ]]; then _gotoll; else compdef _gotoll gotoll; fi
`,
	"fish": `function __gotoll
	set -l words (commandline -opc)
	set -l last (commandline -ct)
	set -l found ($words[1] -complete $words[2..] "$last" 2>/dev/null)
	if set -q found[1]; string join -- \n $found; else; __fish_complete_path "$last"; end
end
complete -c gotoll -f -a '(__gotoll)'
`,
}

func completionCommand() command {
	return command{
		name: "completion", usage: "bash | zsh | fish", summary: "print a script that completes commands and flags",
		details: "For bash or zsh, put `source <(gotoll completion SHELL)` in its start-up file, in zsh after compinit. For fish, put `gotoll completion fish | source` in config.fish.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			return func(_ context.Context, args []string) (int, error) {
				shells, err := parseFlags(flags, args)
				if err != nil {
					return 0, err
				}
				script, ok := completionScripts[strings.Join(shells, " ")]
				if !ok {
					return 0, usagef("name one shell: bash, zsh or fish")
				}
				_, err = fmt.Fprint(std.Out, script)
				return 0, err
			}
		},
	}
}

func complete(words []string, out io.Writer) (int, error) {
	if len(words) == 0 {
		return exitUsage, nil
	}
	last := words[len(words)-1]
	for _, word := range slices.Compact(slices.Sorted(slices.Values(candidates(words[:len(words)-1], last)))) {
		if strings.HasPrefix(word, last) {
			fmt.Fprintln(out, word)
		}
	}
	return exitFine, nil
}

// candidates returns what may follow some words, given its start.
func candidates(before []string, start string) []string {
	if len(before) == 0 {
		return commandNames()
	}
	c, ok := findCommand(before[0])
	if !ok {
		return nil
	}
	before = slices.DeleteFunc(before[1:], func(word string) bool { return word == "=" }) // bash makes it a word
	flags, previous := c.declaredFlags(), ""
	if len(before) > 0 && strings.HasPrefix(before[len(before)-1], "-") {
		previous = strings.TrimLeft(before[len(before)-1], "-")
	}
	if f := flags.Lookup(previous); f != nil && !workload.IsSwitch(f) {
		return valuesOf(f)
	}
	if strings.HasPrefix(start, "-") {
		dashes := start[:min(len(start)-len(strings.TrimLeft(start, "-")), 2)]
		if start == "-" {
			dashes = "--"
		}
		var names []string
		for _, f := range workload.ListedFlags(flags) {
			names = append(names, dashes+f.Name)
		}
		return names
	}
	switch {
	case c.name == "help":
		return topics()
	case c.name == "lab":
		return lab.Names()
	case c.name == "completion":
		return slices.Collect(maps.Keys(completionScripts))
	case strings.Contains(c.usage, "WORKLOAD") && !slices.Contains(before, workload.Run) && !slices.Contains(before, workload.Test):
		return []string{workload.Run, workload.Test}
	}
	return nil
}

func valuesOf(f *flag.Flag) []string {
	if o, ok := f.Value.(*formatFlag); ok {
		return o.choices
	}
	if f.Name == "budget" {
		return metric.Names()
	}
	return nil
}
