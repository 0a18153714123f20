package api

import (
	"net/http"
	"net/url"

	rpc "github.com/paddock-sandbox/paddock/gen/paddock/v1/paddockv1connect"
	"github.com/paddock-sandbox/paddock/sandbox"
)

const deployRoute = "/v1/tenants/{tenant}/code/{name}"

// routeREST adds the routes that the procedures' google.api.http options declare.
func (a *API) routeREST(mux *http.ServeMux, transcoder http.Handler) {
	serve := func(next http.Handler) http.HandlerFunc {
		return func(_ http.ResponseWriter, r *http.Request) {
			e := exchangeOf(r.Context())
			e.plain, e.named = true, r.PathValue("tenant")
			r.Header.Del("Connect-Protocol-Version")
			r.Header.Del("Content-Type")
			if err := checkQuery(r); err != nil {
				e.refuse(r, err)
				return
			}
			e.serve(r, next)
		}
	}
	// The transcoder rewrites the request that it is given, and the exchange still needs it as it came.
	transcode := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { transcoder.ServeHTTP(w, r.Clone(r.Context())) }))
	for _, pattern := range []string{"/v1/", "/v1/tenants", "/v1/tenants/{tenant}", "/v1/tenants/{tenant}/{rest...}", deployRoute} {
		mux.Handle(pattern, transcode)
	}

	// This route's body is the procedure's own JSON, so it skips the transcoder, which would double the
	// cost of a small call and hold three more copies of a large one.
	invoke := serve(a.procedures[rpc.SandboxServiceInvokeProcedure])
	mux.HandleFunc("POST /v1/tenants/{tenant}/invoke", func(w http.ResponseWriter, r *http.Request) {
		r.URL = &url.URL{Path: rpc.SandboxServiceInvokeProcedure, RawQuery: r.URL.RawQuery}
		invoke(w, r)
	})
}

// checkQuery refuses what the transcoder would drop in silence, or let override the path.
func checkQuery(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return sandbox.Failf(sandbox.CodeBadRequest, "the query is malformed: %v", err)
	}
	for name := range query {
		if name == "tenant" || name == "name" && r.Method != http.MethodGet || r.URL.Path == rpc.SandboxServiceInvokeProcedure {
			return sandbox.Failf(sandbox.CodeBadRequest, "unknown query parameter %q", name)
		}
	}
	return nil
}
