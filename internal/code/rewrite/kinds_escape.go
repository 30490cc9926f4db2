package rewrite

func escapeKinds() []kind {
	return []kind{}
}
