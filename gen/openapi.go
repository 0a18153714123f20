// Package gen holds what is generated from proto/: Go in paddock/v1, TypeScript in ts, and the
// OpenAPI description. Run tools/generate.sh instead of editing them.
package gen

import _ "embed" // for OpenAPI

// OpenAPI describes the REST routes, in YAML.
//
//go:embed openapi.yaml
var OpenAPI string
