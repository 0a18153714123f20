package engine

// MaxArgumentBytes bounds the arguments of an [Operation].
const MaxArgumentBytes = 256 << 10

// Operation asks the host for one of its powers by name. A new power needs no new frame: only a name, a
// type for its arguments, and an entry in the sandbox's table.
type Operation struct {
	Name string
	// Arguments is JSON, and Body the bytes that go with it.
	Arguments string
	Body      []byte
}

// OperationEnqueue adds a job. It takes [EnqueueArguments] and the job's body. Its result is the job's id.
const OperationEnqueue = "enqueue"

// EnqueueArguments is the request that a job stores. Wasm guests write this JSON themselves.
type EnqueueArguments struct {
	Grant   string            `json:"grant"`
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	DelayMs float64           `json:"delayMs"`
	Key     string            `json:"key"`
}
