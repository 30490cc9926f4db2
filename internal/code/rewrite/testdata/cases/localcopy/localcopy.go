package localcopy

import "fmt"

type logger struct{ fields []string }

func (l *logger) With(f string) *logger {
	c := *l
	c.fields = append(c.fields, f) // refuse presize-slice,reserve,regrow 64: copies the struct
	return &c
}

func Main() {
	base := new(logger).With("svc")
	a, b := base.With("a"), base.With("b")
	fmt.Println(a.fields, b.fields)
}
