package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
	"connectrpc.com/grpcreflect"
)

// statusServiceUnknown is the health protocol's SERVICE_UNKNOWN, for which the library has no name.
const statusServiceUnknown grpchealth.Status = 3

// routeStandard adds gRPC's standard services: health and reflection.
func (a *API) routeStandard(mux *http.ServeMux) {
	small := connect.WithReadMaxBytes(64 << 10)
	path, check := grpchealth.NewHandler(healthCheck{api: a}, small)
	mux.Handle(path, check)
	_, watch := grpchealth.NewHandler(healthWatch{api: a}, small)
	mux.Handle(path+"Watch", a.untilStreamsEnd(watch))

	reflector := grpcreflect.NewStaticReflector(append([]string{grpchealth.HealthV1ServiceName}, a.services...)...)
	path, reflection := grpcreflect.NewHandlerV1(reflector, small)
	mux.Handle(path, a.untilStreamsEnd(reflection))
	path, reflection = grpcreflect.NewHandlerV1Alpha(reflector, small)
	mux.Handle(path, a.untilStreamsEnd(reflection))
}

// health is the status of a service, or of the whole node for an empty name.
func (a *API) health(service string) grpchealth.Status {
	switch {
	case service != "" && !slices.Contains(a.services, service):
		return statusServiceUnknown
	case a.draining.Err() != nil:
		return grpchealth.StatusNotServing
	}
	return grpchealth.StatusServing
}

// healthCheck answers Check, for which an unknown service is an error.
type healthCheck struct{ api *API }

func (h healthCheck) Check(_ context.Context, request *grpchealth.CheckRequest) (*grpchealth.CheckResponse, error) {
	status := h.api.health(request.Service)
	if status == statusServiceUnknown {
		return nil, connect.NewError(connect.CodeNotFound, fmt.Errorf("unknown service %.256s", request.Service))
	}
	return &grpchealth.CheckResponse{Status: status}, nil
}

// healthWatch answers Watch, for which an unknown service is a status like any other.
type healthWatch struct{ api *API }

func (h healthWatch) Check(_ context.Context, request *grpchealth.CheckRequest) (*grpchealth.CheckResponse, error) {
	return &grpchealth.CheckResponse{Status: h.api.health(request.Service)}, nil
}

func (h healthWatch) Watch(_ context.Context, _ *grpchealth.CheckRequest, onChange func()) (func(), error) {
	stop := context.AfterFunc(h.api.draining, onChange)
	return func() { stop() }, nil
}

// untilStreamsEnd is for a stream that its client may keep open for ever. At [API.EndStreams] its
// context ends, and so does a wait for its next message.
func (a *API) untilStreamsEnd(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		ended := make(chan struct{})
		stop := context.AfterFunc(a.streams, func() {
			defer close(ended)
			cancel()
			_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // fails only on a closed connection
		})
		next.ServeHTTP(w, r.WithContext(ctx))
		if !stop() {
			<-ended // w must not be used once this function has returned
		}
	})
}
