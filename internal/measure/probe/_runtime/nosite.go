package runtime

func tollSiteOf(*g) tollRef { return 0 }

func tollResized(*g, int64) {}
