package namedresult

import (
	"errors"
	"fmt"
	"runtime"
)

type job struct{ id int }

var done = make(chan int)

func (j *job) run() { done <- j.id }

func start(id int) (j *job, err error) {
	j = &job{id}
	go j.run() // fix grow-stack 32768
	if id < 0 {
		return nil, errors.New("bad id")
	}
	return j, nil
}

func Main() {
	runtime.GOMAXPROCS(1)
	_, err := start(-1)
	fmt.Println(<-done, err)
}
