// A client tries again and again to reach a server that is down. Nothing is dialled.
package main

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

var conn *grpc.ClientConn

func main() {
	var tries int64
	refuse := func(context.Context, string) (net.Conn, error) {
		atomic.AddInt64(&tries, 1)
		return nil, errors.New("connection refused")
	}
	atOnce := grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 1, MaxDelay: 1}, MinConnectTimeout: time.Second}
	conn, _ = grpc.Dial("passthrough:///shop", grpc.WithInsecure(), grpc.WithContextDialer(refuse), grpc.WithConnectParams(atOnce),
		grpc.WithDefaultServiceConfig(`{"loadBalancingPolicy": "round_robin"}`))
	for atomic.LoadInt64(&tries) < 60000 {
		time.Sleep(10 * time.Millisecond)
	}
}
