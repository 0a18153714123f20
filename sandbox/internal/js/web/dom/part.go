// Package dom is events, abort signals and the names of the global scope. There is no document.
package dom

import "github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"dom/abort":       "AbortController AbortSignal",
			"dom/events":      "Event EventTarget CustomEvent",
			"dom/scope":       "self global navigator",
			"dom/performance": "performance Performance",
			"dom/user-timing": "PerformanceEntry PerformanceMark PerformanceMeasure",
			"dom/global-events": "addEventListener removeEventListener dispatchEvent reportError ErrorEvent PromiseRejectionEvent " +
				"onerror onunhandledrejection onrejectionhandled",
		},
	}
}
