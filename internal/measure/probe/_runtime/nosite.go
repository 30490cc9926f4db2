package runtime

// These stand in for site.go when the goroutine probe does not fit.

func tollSiteOf(*g) tollRef { return 0 }

func tollResized(*g, int64) {}
