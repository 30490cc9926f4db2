package main

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"gotoll/internal/workflow/lab/programs/harness"
)

const connections = 100

// client opens its connections with a request each, and then sends the load between two readings.
func client() {
	c := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}} // and no proxy
	const query = "/search?term=topic"
	expected := []byte(fmt.Sprint(feeds*stories/topicEvery, " results"))
	send(c, query, connections, expected)
	send(c, "/reading", 1, nil)
	send(c, query, *requests, expected)
	send(c, "/reading", 1, nil)
}

// send makes n requests, and checks that each answer has the expected text.
func send(c *http.Client, path string, n int, expected []byte) {
	left := int32(n)
	var done sync.WaitGroup
	done.Add(connections)
	for i := 0; i < connections; i++ {
		go func() {
			defer done.Done()
			var body bytes.Buffer
			for atomic.AddInt32(&left, -1) >= 0 {
				response, err := c.Get("http://" + *address + path)
				harness.Check(err)
				body.Reset()
				_, err = body.ReadFrom(response.Body)
				harness.Check(err)
				response.Body.Close()
				if response.StatusCode != http.StatusOK || !bytes.Contains(body.Bytes(), expected) {
					harness.Check(fmt.Errorf("%s was answered with %s, and without %q", path, response.Status, expected))
				}
			}
		}()
	}
	done.Wait()
}
