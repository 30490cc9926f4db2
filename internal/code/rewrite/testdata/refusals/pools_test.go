package refusals

var _ = tested.Get().([]byte)
