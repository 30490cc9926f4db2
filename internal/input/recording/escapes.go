package recording

import (
	"regexp"
	"strings"

	"gotoll/internal/core/model"
)

// passedTo matches the reason of a value that is passed to a function as an interface.
var passedTo = regexp.MustCompile("^it is passed to `?(.+?)`? as an interface at (?:line |\\S+:)\\d+$")

// typeEscapes gives a kind and a cause to the escapes that were recorded with
// only a sentence. The wording that it reads is that of those recordings, so it is fixed.
func typeEscapes(sources map[string]*model.Source) {
	for _, source := range sources {
		if source == nil || source.Facts == nil {
			continue
		}
		for i := range source.Facts.Escapes {
			if e := &source.Facts.Escapes[i]; e.Cause == "" {
				e.Kind = model.EscapeKindOf(e.Subject)
				e.Cause, e.Callee = causeIn(e.Reason)
			}
		}
	}
}

// causeIn reads a sentence such as "`x` is moved to the heap because it is returned at line 5".
func causeIn(sentence string) (cause model.EscapeCause, callee string) {
	if strings.HasSuffix(sentence, " because its size is not a constant") {
		return model.CauseVariableSize, ""
	}
	_, reason, _ := strings.Cut(sentence, " the heap because ")
	call := passedTo.FindStringSubmatch(reason)
	switch {
	case reason == "it is too large for the stack":
		return model.CauseTooLarge, ""
	case strings.HasPrefix(reason, "it is returned"):
		return model.CauseReturned, ""
	case call != nil:
		return model.CauseInterface, call[1]
	}
	return model.CauseOutlives, ""
}
