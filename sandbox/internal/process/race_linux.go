//go:build race

package process

// The race detector maps terabytes, and cannot run under an address-space limit.
const raceDetector = true
