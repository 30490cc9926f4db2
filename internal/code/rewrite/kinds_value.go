package rewrite

func valueKinds() []kind {
	return []kind{}
}
