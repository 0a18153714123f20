package wasm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

var (
	// dwarfPlace is a line below a function in wazero's trace: "0x1a: /src/main.c:12:3 (inlined)".
	dwarfPlace = lazyPattern(`^\s*(?:0x[0-9a-f]+: )?(.+?)(?::(\d+))?(?::(\d+))?(?: \(inlined\))?$`)
	// goPlace is a line below a function in Go's trace: "\t/src/main.go:12 +0x1d".
	goPlace = lazyPattern(`^\t(.+):(\d+)()(?: .*)?$`)
	// rustPlace starts Rust's report: "thread 'main' panicked at src/main.rs:2:5:".
	rustPlace = lazyPattern(`^thread '.*panicked at (.+):(\d+):(\d+):$`)
	// notTenants matches the functions of the host, of Paddock's package and of a language's runtime.
	// Go's names have underscores for slashes where they come from the module, and not from a panic.
	notTenants = lazyPattern(`^(wasi_snapshot_preview1\.|paddock_v1\.|runtime[./]|panic$|wasm_pc_f_loop|_rt0_|` +
		`(bufio|bytes|context|encoding|fmt|internal|io|log|net|os|reflect|slices|sort|strings|sync|syscall|time)([/_][\w/]+)?\.|` +
		`github\.com.paddock.sandbox.paddock.sdk.guest\.|_start(\.|$)|abort$|__assert_fail$)`)
	// libraryFile matches the sources of Rust's and C's standard libraries.
	libraryFile = lazyPattern(`^/rustc/|(^|/)(libc-(top|bottom)-half|dlmalloc/src)/`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// parseTrace reads the stack that wazero puts in an error's text, the only place that has it.
func parseTrace(trace, filename string) (stack []engine.Place) {
	for line := range strings.Lines(trace) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, "\t\t") && len(stack) > 0 {
			// Several places below one function are calls that were inlined into it.
			if last := stack[len(stack)-1]; last.Line > 0 {
				stack = append(stack, engine.Place{Function: last.Function})
			}
			place(&stack[len(stack)-1], dwarfPlace().FindStringSubmatch(line))
		} else if arguments := strings.LastIndexByte(line, '('); arguments > 0 && strings.HasPrefix(line, "\t") {
			stack = append(stack, engine.Place{Function: functionName(line[1:arguments]), File: filename})
		}
	}
	return tenantsFrames(stack)
}

// functionName drops the module's name, which is empty or a file's, unless it is the host's.
func functionName(qualified string) string {
	if _, name, found := strings.Cut(qualified, ".wasm."); found {
		return name
	}
	return strings.TrimPrefix(qualified, ".")
}

func place(frame *engine.Place, match []string) {
	if match != nil {
		frame.File = match[1]
		frame.Line, _ = strconv.Atoi(match[2])
		frame.Column, _ = strconv.Atoi(match[3])
	}
}

func tenantsFrames(stack []engine.Place) []engine.Place {
	return slices.DeleteFunc(stack, func(f engine.Place) bool {
		return notTenants().MatchString(f.Function) || libraryFile().MatchString(f.File)
	})
}

// growsGoStack reports whether a trace ends where Go's runtime enlarges a goroutine's stack, which
// lives in linear memory, for a function that keeps calling itself.
func growsGoStack(trace string, stack []engine.Place) bool {
	const deep = 10
	return strings.Contains(trace, "runtime.newstack") && len(stack) >= deep && slices.Contains(stack[1:], stack[0])
}

// crash is what a guest said as it failed.
type crash struct {
	message string
	stack   []engine.Place
}

func startsCrash(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") ||
		strings.HasPrefix(line, "thread '") && strings.Contains(line, "panicked at ")
}

// parseCrash reads Go's or Rust's report of a panic. Any other first line is the message.
func parseCrash(lines []string) (c crash) {
	if len(lines) == 0 {
		return c
	}
	c.message = lines[0]
	if match := rustPlace().FindStringSubmatch(lines[0]); match != nil && len(lines) > 1 {
		c.message, c.stack = "panic: "+lines[1], make([]engine.Place, 1)
		place(&c.stack[0], match)
		return c
	}
	for i := 2; i < len(lines); i++ {
		if lines[i] == "" && len(c.stack) > 0 {
			break // the next goroutine
		}
		match, arguments := goPlace().FindStringSubmatch(lines[i]), strings.LastIndexByte(lines[i-1], '(')
		if match != nil && arguments > 0 {
			c.stack = append(c.stack, engine.Place{Function: lines[i-1][:arguments]})
			place(&c.stack[len(c.stack)-1], match)
		}
	}
	c.stack = tenantsFrames(c.stack)
	return c
}
