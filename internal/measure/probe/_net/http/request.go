package http

import (
	"net"
	"runtime"
)

// A tollRequest is a request that the runtime follows, with what names it before a handler can change that.
type tollRequest struct {
	*Request
	method, path string
	port         int
}

func tollBegin(r *Request) tollRequest {
	runtime.TollBeginRequest()
	t := tollRequest{Request: r, method: "OTHER"}
	switch r.Method {
	case MethodGet, MethodHead, MethodPost, MethodPut, MethodPatch, MethodDelete, MethodConnect, MethodOptions, MethodTrace:
		t.method = r.Method
	}
	if local, ok := r.Context().Value(LocalAddrContextKey).(*net.TCPAddr); ok {
		t.port = local.Port
	}
	if r.URL != nil {
		t.path = r.URL.Path
	}
	return t
}

func (t tollRequest) end() {
	runtime.TollEndRequest(t.port, t.method, t.Pattern, t.path) // some other routers set Pattern too
}

// tollRouted notes what a ServeMux found. For a redirect its Pattern is the path, which may hold the user's data.
func tollRouted(r *Request) {
	if r.pat != nil {
		runtime.TollRouted(r.Pattern)
	} else if r.Pattern != "" {
		runtime.TollRouted("(redirect)")
	}
}
