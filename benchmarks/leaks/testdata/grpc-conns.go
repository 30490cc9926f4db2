// A client's resolver gives it other addresses again and again. Nothing is dialled.
package main

import (
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
)

var conn *grpc.ClientConn

func main() {
	pods := manual.NewBuilderWithScheme("pods")
	hang := func(ctx context.Context, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	conn, _ = grpc.Dial("pods:///shop", grpc.WithInsecure(), grpc.WithResolvers(pods), grpc.WithContextDialer(hang))
	for i := 0; i < 20000; i++ {
		pods.UpdateState(resolver.State{Addresses: []resolver.Address{{Addr: fmt.Sprint("pod-", i)}}})
		time.Sleep(time.Microsecond)
	}
}
