package cli

import (
	"os"
	"strconv"

	"golang.org/x/term"

	"gotoll/internal/render/text"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// screen returns how text must be fitted to a stream. COLUMNS overrules a terminal's own width.
func screen(f *os.File) text.Options {
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	if columns <= 0 {
		columns, _, _ = term.GetSize(int(f.Fd()))
	}
	return text.Options{Terminal: isTerminal(f), Columns: max(columns, 0)}
}
