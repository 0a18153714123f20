package engine

import (
	"fmt"
	"slices"
	"strings"
)

// Place is one call in the tenant's code. Line and Column start at 1, and are 0 if unknown.
type Place struct {
	Function, File string
	Line, Column   int
	Repeats        int
}

// IsOwn reports whether a frame has a line in a file that the tenant wrote, and not in a package.
func (f Place) IsOwn() bool { return f.Line > 0 && !strings.Contains(f.File, "node_modules/") }

// At names, for a hint, the innermost place that is known, as " at pager.ts:14". If that is in a
// package, it adds the tenant's line that led there.
func At(stack []Place) string {
	known := slices.IndexFunc(stack, func(f Place) bool { return f.Line > 0 })
	if known < 0 {
		if len(stack) > 0 && stack[0].Function != "" {
			return " in " + stack[0].Function
		}
		return ""
	}
	at := fmt.Sprintf(" at %s:%d", stack[known].File, stack[known].Line)
	if own := slices.IndexFunc(stack, Place.IsOwn); own > known {
		at += fmt.Sprintf(" (called from %s:%d)", stack[own].File, stack[own].Line)
	}
	return at
}
