package cli

import (
	"io"
	"os"
	"strconv"

	"golang.org/x/term"

	"gotoll/internal/render/text"
)

// isTerminal reports whether a reader or writer is a terminal.
func isTerminal(stream any) bool {
	f, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(f.Fd()))
}

// screen returns how text must be fitted to a stream. COLUMNS overrules a terminal's own width.
func screen(stream io.Writer) text.Options {
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	if f, isFile := stream.(*os.File); isFile && columns <= 0 {
		columns, _, _ = term.GetSize(int(f.Fd()))
	}
	return text.Options{Terminal: isTerminal(stream), Columns: max(columns, 0)}
}
