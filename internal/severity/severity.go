// Package severity is the one list of the levels that a log line can have.
package severity

import "slices"

// The levels.
const (
	Debug = "debug"
	Info  = "info"
	Warn  = "warn"
	Error = "error"
)

// All has the levels, least severe first. Stored logs and Wasm guests name a level by its place here.
var All = []string{Debug, Info, Warn, Error}

// Rank is a level's place in All, or -1 for a name that is no level.
func Rank(level string) int { return slices.Index(All, level) }

// Known says whether a name is that of a level.
func Known(level string) bool { return Rank(level) >= 0 }
