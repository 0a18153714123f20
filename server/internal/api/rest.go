package api

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"connectrpc.com/vanguard"

	rpc "github.com/paddock-sandbox/paddock/gen/paddock/v1/paddockv1connect"
	"github.com/paddock-sandbox/paddock/sandbox"
)

// The routes that take large bodies.
const (
	deployRoute   = "/v1/tenants/{tenant}/code/{name}"
	releaseRoute  = "POST /v1/tenants/{tenant}/release"
	addJobRoute   = "POST /v1/tenants/{tenant}/jobs"
	putStateRoute = "PUT /v1/tenants/{tenant}/mounts/{name}/state"
)

// newTranscoder returns the handler that turns a REST request into a call of its procedure.
func (a *API) newTranscoder() (http.Handler, error) {
	procedures := http.NewServeMux()
	for path, handler := range a.procedures {
		procedures.Handle(path, handler)
	}
	var services []*vanguard.Service
	for _, name := range a.services {
		services = append(services, vanguard.NewService(name, procedures, vanguard.WithNoTargetCompression(),
			vanguard.WithTargetProtocols(vanguard.ProtocolConnect), vanguard.WithTargetCodecs(vanguard.CodecProto)))
	}
	return vanguard.NewTranscoder(services, vanguard.WithCodec(func(vanguard.TypeResolver) vanguard.Codec { return restCodec{} }))
}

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
	transcode := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		if r.Method == http.MethodDelete {
			if err := adoptEtag(r); err != nil {
				exchangeOf(r.Context()).refuse(r, err)
				return
			}
		}
		transcoder.ServeHTTP(w, r)
	}))
	for _, pattern := range []string{
		"/v1/", "/v1/tenants", "/v1/tenants/{tenant}", "/v1/tenants/{tenant}/{rest...}",
		deployRoute, releaseRoute, addJobRoute, putStateRoute,
	} {
		mux.Handle(pattern, transcode)
	}

	// These routes' bodies are the procedures' own JSON, so they skip the transcoder, which would double the
	// cost of a small call and hold three more copies of a large one.
	for route, procedure := range map[string]string{"invoke": rpc.SandboxServiceInvokeProcedure, "run": rpc.SandboxServiceRunProcedure} {
		direct := serve(a.procedures[procedure])
		mux.HandleFunc("POST /v1/tenants/{tenant}/"+route, func(w http.ResponseWriter, r *http.Request) {
			r.URL = &url.URL{Path: procedure, RawQuery: r.URL.RawQuery}
			direct(w, r)
		})
	}
}

func runsAHandler(r *http.Request) bool {
	return r.URL.Path == rpc.SandboxServiceInvokeProcedure || r.URL.Path == rpc.SandboxServiceRunProcedure
}

// writeParameters are all that a write takes in its query. The transcoder would take any field there,
// and let it override the body's.
var writeParameters = []string{
	"allowUndeployed", "allow_undeployed", "createOnly", "create_only", "etag", "filename", "skipEvaluation", "skip_evaluation",
}

// checkQuery refuses what the transcoder would drop in silence, or let override the path or the body.
func checkQuery(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return sandbox.Failf(sandbox.CodeBadRequest, "the query is malformed: escape each %% and ; in it")
	}
	for name, values := range query {
		inPath := name == "tenant" || name == "version" || name == "name" && r.PathValue("rest") != "code"
		inBody := r.Method != http.MethodGet && !slices.Contains(writeParameters, name)
		if name == "key" && r.Method == http.MethodDelete {
			inBody = false
		}
		if inPath || inBody || runsAHandler(r) {
			return sandbox.Failf(sandbox.CodeBadRequest, "unknown query parameter %q", name)
		}
		if name == "since" || name == "until" {
			values[0] = strings.Replace(values[0], " ", "+", 1) // an offset's plus, which few remember to escape
			if _, err := time.Parse(time.RFC3339, values[0]); err != nil {
				return sandbox.Failf(sandbox.CodeBadRequest, "%s is not an RFC 3339 time such as 2030-01-31T09:00:00Z", name)
			}
		}
	}
	r.URL.RawQuery = query.Encode()
	return nil
}

// adoptEtag moves an etag from the body of a DELETE to its query. The transcoder reads no body there,
// and would delete what has since changed.
func adoptEtag(r *http.Request) error {
	text, err := io.ReadAll(r.Body)
	var sent struct{ Etag string }
	if err == nil && len(text) > 0 && json.Unmarshal(text, &sent) != nil {
		return sandbox.Failf(sandbox.CodeBadRequest, `a DELETE takes no body, or the JSON {"etag": "…"}`)
	}
	if query := r.URL.Query(); sent.Etag != "" {
		query.Set("etag", sent.Etag)
		r.URL.RawQuery = query.Encode()
	}
	return err
}
