package gateway

import (
	"net/http"
	"slices"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/trace"
)

// answerCORS sets a mount's CORS headers, and says whether it has answered a preflight. Without
// cors, preflights are the handler's own.
func answerCORS(w http.ResponseWriter, r *http.Request, cors *pb.Cors) bool {
	if cors == nil {
		return false
	}
	h := w.Header()
	h.Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	if origin == "" {
		return false
	}
	method := r.Header.Get("Access-Control-Request-Method")
	preflight := r.Method == http.MethodOptions && method != ""
	if slices.Contains(cors.Origins, "*") {
		origin = "*"
	}
	if slices.Contains(cors.Origins, origin) {
		h.Set("Access-Control-Allow-Origin", origin)
		if cors.Credentials {
			h.Set("Access-Control-Allow-Credentials", "true")
		}
		if preflight {
			h.Set("Access-Control-Allow-Methods", method)
			h["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
			h.Set("Access-Control-Max-Age", "600")
		} else {
			// With credentials a browser takes "*" for a header's name, so Paddock's own headers are listed too.
			h.Set("Access-Control-Expose-Headers", trace.Header+", "+problem.Header+", Retry-After, *")
		}
	}
	if preflight {
		h.Set("Vary", "Origin, Access-Control-Request-Method, Access-Control-Request-Headers")
		w.WriteHeader(http.StatusNoContent)
	}
	return preflight
}
