package layout

// Failed is the last document of a live page whose command ended without a report.
func Failed(err error) *Document {
	verdict := Verdict{Tone: Bad, Headline: "There is no report", Text: "gotoll stopped with this error:"}
	return &Document{Kind: "report", Title: "gotoll", Blocks: []Block{verdict, Code{Text: err.Error()}}}
}
