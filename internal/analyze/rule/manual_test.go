package rule_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/report"
)

var update = flag.Bool("update", false, "write docs/rules.md")

// The manual's page is made from the rules, as `gotoll help` is.
func TestManualIsCurrent(t *testing.T) {
	const path = "../../../docs/rules.md"
	const marker = "<!-- The rest is written by: go test ./internal/analyze/rule -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	intro, _, _ := strings.Cut(string(page), marker)
	want := intro + marker + rulesInMarkdown() + remediesInMarkdown()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/rules.md is out of date; run go test ./internal/analyze/rule -update")
	}
}

func rulesInMarkdown() string {
	rules := slices.SortedFunc(slices.Values(rule.All()), func(a, b rule.Rule) int { return cmp.Compare(a.ID, b.ID) })
	var b strings.Builder
	b.WriteString("\n## Rules\n\n| Rule | It finds that… |\n|---|---|\n")
	for _, r := range rules {
		fmt.Fprintf(&b, "| [%s](#%[1]s) | %s |\n", r.ID, r.Fires)
	}
	for _, r := range rules {
		language := "go"
		if r.InShell {
			language = "sh"
		}
		fmt.Fprintf(&b, "\n### %s\n\n%s\n\n", r.ID, r.Mechanism)
		fmt.Fprintf(&b, "Before:\n\n```%s\n%s\n```\n\n", language, r.Before)
		fmt.Fprintf(&b, "After:\n\n```%s\n%s\n```\n\n", language, r.After)
		fmt.Fprintf(&b, "**It fires when:** %s\n\n**Leave it alone:** %s\n", r.Threshold, r.Leave)
	}
	return b.String()
}

func remediesInMarkdown() string {
	var b strings.Builder
	b.WriteString("\n## Remedies\n\n| Remedy | Rules | When | Advice | Edits of `gotoll fix` |\n|---|---|---|---|---|\n")
	for _, r := range rule.Remedies() {
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s | %s |\n", r.ID, list(r.Rules), r.When, r.Advice, list(r.Edits))
	}
	return b.String()
}

func list[S ~string](ids []S) string {
	var words []string
	for _, id := range ids {
		words = append(words, string(id))
	}
	return strings.Join(words, ", ")
}

func TestAnIDNamesOneRemedy(t *testing.T) {
	wellFormed := regexp.MustCompile(`^[a-z]+(-[a-z]+)+$`)
	seen := map[report.RemedyID]rule.Remedy{}
	for _, r := range rule.All() {
		if len(r.Remedies) == 0 {
			t.Errorf("%s has no remedy", r.ID)
		}
		for _, remedy := range r.Remedies {
			if !wellFormed.MatchString(string(remedy.ID)) || remedy.When == "" || remedy.Advice == "" {
				t.Errorf("%s has a remedy that is not complete: %+v", r.ID, remedy)
			}
			if other, ok := seen[remedy.ID]; ok && (other.When != remedy.When || other.Advice != remedy.Advice) {
				t.Errorf("%s names two remedies", remedy.ID)
			}
			seen[remedy.ID] = remedy
		}
	}
}
