package main

import (
	"html/template"
	"math/rand"
	"net/http"
	"strings"

	"gotoll/internal/workflow/lab/programs/harness"
)

const (
	feeds      = 3
	stories    = 100 // in each feed
	topicEvery = 50
)

type story struct {
	Text   string
	folded string // Text in lower case
}

// A searcher returns the stories that mention a term, in any letter case.
type searcher func(feed []story, term string) []story

// searchFolding is the fault: it makes a lower-case copy of every story for every query.
func searchFolding(feed []story, term string) (found []story) {
	for _, s := range feed {
		if strings.Contains(strings.ToLower(s.Text), strings.ToLower(term)) {
			found = append(found, s)
		}
	}
	return found
}

// searchFolded is the fix: the copies were made once, with the feed.
func searchFolded(feed []story, term string) (found []story) {
	term = strings.ToLower(term)
	for _, s := range feed {
		if strings.Contains(s.folded, term) {
			found = append(found, s)
		}
	}
	return found
}

var page = template.Must(template.New("").Parse(`<h1>{{len .}} results</h1>{{range .}}<article>{{.Text}}</article>{{end}}`))

// newSite returns a handler that searches each feed on a goroutine of its own.
func newSite(search searcher) http.HandlerFunc {
	var all [feeds][]story
	for i := range all {
		all[i] = newFeed(rand.New(rand.NewSource(int64(i))))
	}
	return func(w http.ResponseWriter, r *http.Request) {
		term, results := r.FormValue("term"), make(chan []story, feeds)
		for _, feed := range all {
			go func(feed []story) { results <- search(feed, term) }(feed)
		}
		var found []story
		for range all {
			found = append(found, <-results...)
		}
		harness.Check(page.Execute(w, found))
	}
}

func newFeed(random *rand.Rand) []story {
	words := strings.Fields("Mayor Friday Valley bridge market storm budget railway opens delays warns after the a of in on with")
	feed := make([]story, stories)
	for i := range feed {
		text := make([]string, 80)
		for j := range text {
			text[j] = words[random.Intn(len(words))]
		}
		if i%topicEvery == 0 {
			text[len(text)-1] = "Topic"
		}
		feed[i].Text = strings.Join(text, " ")
		feed[i].folded = strings.ToLower(feed[i].Text)
	}
	return feed
}
