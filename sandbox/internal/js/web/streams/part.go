// Package streams is the Streams standard. It knows nothing of bodies or encodings.
package streams

import "github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"streams/byob-reader":      "ReadableStreamBYOBReader",
			"streams/byte-controller":  "ReadableByteStreamController ReadableStreamBYOBRequest",
			"streams/queuing":          "ByteLengthQueuingStrategy CountQueuingStrategy",
			"streams/readable-stream":  "ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController",
			"streams/transform-stream": "TransformStream TransformStreamDefaultController",
			"streams/writable-stream":  "WritableStream WritableStreamDefaultWriter WritableStreamDefaultController",
		},
	}
}
