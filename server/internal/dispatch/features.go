package dispatch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/egress"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

const featureHTTP = "http"

// Features is what a node offers: the engines, and outbound HTTP.
type Features []string

func builtFeatures() Features {
	var built Features
	for _, engine := range sandbox.Engines() {
		built = append(built, string(engine))
	}
	if egress.Built {
		built = append(built, featureHTTP)
	}
	return built
}

// ChooseFeatures checks the operator's choice. None means all that were built.
func ChooseFeatures(names []string) (Features, error) {
	if len(names) == 0 {
		return builtFeatures(), nil
	}
	var chosen Features
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case slices.Contains(builtFeatures(), name):
			chosen = append(chosen, name)
		case name == featureHTTP || name == string(sandbox.EngineJS) || name == string(sandbox.EngineWasm):
			return nil, fmt.Errorf("this binary was built with the tag no%s, and so lacks %s", name, name)
		default:
			return nil, fmt.Errorf("unknown feature %q: choose from js, wasm and http", name)
		}
	}
	return chosen, nil
}

func (f Features) check(feature string) error {
	if slices.Contains(f, feature) {
		return nil
	}
	failure := sandbox.Failf(sandbox.CodeEngineUnavailable, "this server lacks the feature %q", feature)
	if !slices.Contains(builtFeatures(), feature) {
		return problem.WithHint(failure, "It was built with the tag no%s. The operator needs a build without that tag.", feature)
	}
	return problem.WithHint(failure, "It was started without it. The operator needs --features %s,%s.", strings.Join(f, ","), feature)
}
