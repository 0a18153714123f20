//go:build nohttp

package egress

// Built says whether this build may make outbound HTTP calls. The tag nohttp turns them off.
const Built = false
