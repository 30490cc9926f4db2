package runtime

// These stand in when the wait probe does not fit.

func tollNoteSample(*g, tollRef) {}

func tollNoteAlloc(size, rate uint64) {}
