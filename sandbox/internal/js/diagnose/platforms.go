package diagnose

import "fmt"

// This file says what to write here for what other platforms give a handler.

const fetchInstead = "or write `export default { fetch(request, env, ctx) { … } }` to get a Request."

// InsteadOfMessage takes a name that msg lacks, and gives "" if no other platform has it either.
func InsteadOfMessage(name string) string {
	switch name {
	case "json", "text", "formData", "arrayBuffer", "blob", "clone", "signal":
		return "msg is no Request. Its `body` is parsed already, and `bytes` has it as it was sent; " + fetchInstead
	case "query", "searchParams", "queryStringParameters", "rawQueryString", "nextUrl":
		return "Write `new URL(msg.url, \"http://localhost\").searchParams`."
	case "path", "pathname", "rawPath", "originalUrl", "params", "pathParameters":
		return "msg.url has the path and the query: write `new URL(msg.url, \"http://localhost\").pathname`."
	case "httpMethod", "requestContext", "isBase64Encoded":
		return "msg is no event of Lambda's. It has method, url, headers, body and bytes."
	case "req", "request", "env":
		return "A handler is called with (msg, ctx): msg is the request, and ctx has config and secrets; " + fetchInstead
	case "data", "payload", "rawBody":
		return "Write msg.body, or msg.bytes for the body as it was sent."
	case "cookies", "get", "header":
		return "Write msg.headers[\"name\"], in lower case."
	}
	return ""
}

// InsteadOfContext is InsteadOfMessage for ctx.
func InsteadOfContext(name string) string {
	switch name {
	case "status", "statusCode", "send", "json", "end", "write", "setHeader", "writeHead", "redirect", "succeed", "done", "res":
		return "A handler gets no `res` to write to: it returns { status, headers, body } or a Response."
	case "env", "vars":
		return "Write ctx.config or ctx.secrets."
	case "kv", "storage", "store", "db":
		return "Durable strings are in ctx.state."
	case "fetch", "http":
		return "Call the global fetch, or ctx.fetcher(grant)."
	case "params", "query", "req", "body":
		return "The request is the handler's first argument."
	}
	return ""
}

// UnknownOption words an option that a method of ctx has ignored.
func UnknownOption(method, option, at, known string) string {
	return fmt.Sprintf("%s%s has no option %.60q, and ignored it. It takes %s.", method, at, option, known)
}

// LambdaEnvelope words an answer that was meant to set a status.
func LambdaEnvelope(statusCode, at string) string {
	return fmt.Sprintf("The handler%s returned { statusCode: %.20s, body }, as on Lambda. Here that is data, and was sent as JSON "+
		"with the status 200. Write { status, headers, body }.", at, statusCode)
}

// ParsedAlready words a JSON.parse of what is no text.
func ParsedAlready(at string) string {
	return "JSON.parse" + at + " was given an object, not a text. A JSON body is parsed already, in msg.body, in the reply " +
		"of ctx.request and by json(): use it as it is."
}

// InsteadOfHeadersMethod is for code that takes plain headers for the web's Headers.
func InsteadOfHeadersMethod(name string) string {
	if name != "get" && name != "has" {
		return ""
	}
	return `The headers of msg and of ctx.request's reply are plain objects: write headers["name"].`
}
