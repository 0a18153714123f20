package wire

import (
	"fmt"
	"slices"
	"strings"
)

// IsOwn reports whether a frame has a line in a file that the tenant wrote, and not in a package.
func (f Frame) IsOwn() bool { return f.Line > 0 && !strings.Contains(f.File, "node_modules/") }

// At names, for a hint, the innermost place that is known, as " at pager.ts:14". If that is in a
// package, it adds the tenant's line that led there.
func At(stack []Frame) string {
	known := slices.IndexFunc(stack, func(f Frame) bool { return f.Line > 0 })
	if known < 0 {
		if len(stack) > 0 && stack[0].Function != "" {
			return " in " + stack[0].Function
		}
		return ""
	}
	at := fmt.Sprintf(" at %s:%d", stack[known].File, stack[known].Line)
	if own := slices.IndexFunc(stack, Frame.IsOwn); own > known {
		at += fmt.Sprintf(" (called from %s:%d)", stack[own].File, stack[own].Line)
	}
	return at
}
