package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"log"
	"net/http"
	"sync"

	"gotoll/benchmarks/internal/harness"
)

const grpcCalls, grpcCallers = 16_000, 16

// callGRPC is the load for gRPC's interoperability server: unary calls with 1 KiB each way.
func callGRPC(address string) {
	field := func(number byte, value []byte) []byte {
		return append(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(value))), value...)
	}
	// A grpc.testing.SimpleRequest: response_size is field 2, and payload.body is field 2 of field 3.
	message := append(binary.AppendUvarint([]byte{2 << 3}, 1024), field(3, field(2, make([]byte, 1024)))...)
	frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)

	transport := &http.Transport{Protocols: new(http.Protocols), MaxConnsPerHost: 1}
	transport.Protocols.SetUnencryptedHTTP2(true)
	client := &http.Client{Transport: transport}
	var callers sync.WaitGroup
	for range grpcCallers {
		callers.Go(func() {
			for range grpcCalls / grpcCallers {
				answer, err := client.Post("http://"+address+"/grpc.testing.TestService/UnaryCall", "application/grpc", bytes.NewReader(frame))
				harness.Check(err)
				if size, _ := io.Copy(io.Discard, answer.Body); size < 1024 || answer.Trailer.Get("Grpc-Status") != "0" {
					log.Fatalf("an answer of %d bytes, with %v %v", size, answer.Header, answer.Trailer)
				}
				answer.Body.Close()
			}
		})
	}
	callers.Wait()
}
