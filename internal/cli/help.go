package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/lab"
)

func helpCommand() command {
	return command{
		name: "help", usage: "[TOPIC]", summary: "explain a command, a rule, a remedy or a metric",
		details: "`gotoll help rules`, `gotoll help remedies` and `gotoll help metrics` list them.",
		setup: func(flags *flag.FlagSet, std Streams) action {
			return func(_ context.Context, args []string) (int, error) {
				asked, err := parseFlags(flags, args)
				if err == nil && len(asked) == 0 {
					manual{std.Out}.overview()
				}
				for _, topic := range asked {
					if err == nil {
						err = manual{std.Out}.explain(topic)
					}
				}
				return 0, err
			}
		},
	}
}

// A manual writes help, fitted to the screen.
type manual struct{ io.Writer }

func (m manual) lines(format string, args ...any) {
	fmt.Fprint(m, screen(m.Writer).Fit(fmt.Sprintf(format, args...)))
}

func (m manual) prose(lead, text string) { fmt.Fprint(m, screen(m.Writer).Wrap(lead, text)) }

// topics lists what help explains, less the lab's metrics.
func topics() []string {
	all := slices.Concat(commandNames(), []string{"metrics", "remedies", "rules"}, metric.Names(), lab.Names())
	for _, r := range rule.All() {
		all = append(all, string(r.ID))
	}
	for _, r := range rule.Remedies() {
		all = append(all, string(r.ID))
	}
	return all
}

func (m manual) explain(topic string) error {
	if c, ok := findCommand(topic); ok {
		m.command(c)
		return nil
	}
	for _, d := range metric.All() {
		switch topic {
		case string(d.Name):
			m.lines("%s (%s)\n\n", d.Name, d.Unit)
			m.prose("", d.Meaning)
			return nil
		case "metrics":
			m.prose(fmt.Sprintf("%-22s%-11s", d.Name, d.Unit), d.Meaning)
		}
	}
	for _, r := range rule.All() {
		switch topic {
		case string(r.ID):
			m.rule(r)
			if slices.Contains(lab.Names(), topic) {
				m.lines("\n") // an experiment has this name too
			}
		case "rules":
			m.prose(fmt.Sprintf("%-19s", r.ID), r.Fires)
		}
	}
	for _, r := range rule.Remedies() {
		switch topic {
		case string(r.ID):
			m.remedy(r)
		case "remedies":
			m.prose(fmt.Sprintf("%-23s", r.ID), r.When)
		}
	}
	if m.experiment(topic) || slices.Contains(topics(), topic) {
		return nil
	}
	return unknown("topic", topic, topics())
}

func (m manual) rule(r rule.Rule) {
	code := strings.NewReplacer("\n", "\n    ", "\t", "    ").Replace
	m.lines("%s: %s\n\n", r.ID, r.Fires)
	m.prose("", r.Mechanism)
	m.lines("\nBefore:\n    %s\n\nAfter:\n    %s\n\n", code(r.Before), code(r.After))
	m.prose("It fires when:   ", r.Threshold)
	m.prose("Leave it alone:  ", r.Leave)
	var ids []report.RemedyID
	for _, remedy := range r.Remedies {
		ids = append(ids, remedy.ID)
	}
	m.prose("Remedies:        ", commaList(ids))
}

func (m manual) remedy(r rule.Remedy) {
	m.lines("%s: a remedy of %s\n\n", r.ID, commaList(r.Rules))
	m.prose("When:    ", r.When)
	m.prose("Advice:  ", r.Advice)
	if len(r.Edits) > 0 {
		m.prose("Edits:   ", "gotoll fix tries "+commaList(r.Edits)+".")
	}
}

func commaList[ID ~string](ids []ID) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = string(id)
	}
	return strings.Join(words, ", ")
}

// experiment explains one of the lab's or one of its metrics, and reports whether the topic is one.
func (m manual) experiment(topic string) (found bool) {
	for _, e := range lab.Experiments() {
		for _, row := range e.Rows() {
			if topic != e.Name && topic != string(row.Metric) {
				continue
			}
			if !found {
				m.lines("gotoll lab %s measures %s.\n\n", e.Name, e.Measures)
			}
			m.prose(fmt.Sprintf("%-32s%-11s", row.Metric, row.Unit), row.Meaning)
			found = true
		}
	}
	return found
}

func (m manual) overview() {
	m.lines("gotoll shows what the Go runtime costs a program, and at which of its lines.\n" +
		"Put it where you typed go:\n\n  gotoll run ./cmd/app\n  gotoll test -bench . ./parser\n\nCommands:\n")
	for _, c := range commands() {
		m.prose(fmt.Sprintf("  %-12s", c.name), c.summary)
	}
	m.lines("\nMore: gotoll help COMMAND, gotoll help rules, gotoll help remedies, gotoll help metrics\n")
}

func (m manual) command(c command) {
	m.lines("gotoll %s: %s\n\n  gotoll %s %s\n\n", c.name, c.summary, c.name, c.usage)
	m.prose("", c.details)
	heading := "\nFlags, with one dash or two:\n"
	for _, f := range workload.ListedFlags(c.declaredFlags()) {
		value, usage := flag.UnquoteUsage(f)
		m.lines("%s", heading)
		m.prose(fmt.Sprintf("  %-25s ", "--"+f.Name+" "+value), usage)
		heading = ""
	}
}
