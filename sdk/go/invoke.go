package paddock

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// Bundle is a JavaScript, TypeScript or Wasm module, as one file.
type Bundle struct {
	// Filename names the module in stacks, and makes it TypeScript if it says so.
	Filename string
	Content  []byte
	// SkipEvaluation is for a module that needs its mount's config at top level.
	SkipEvaluation bool
}

// DeployFiles stores a version that is made of several files of text, by their paths. entry is one of those.
func (c *Client) DeployFiles(ctx context.Context, name, entry string, files map[string]string) (*paddockv1.DeployResponse, error) {
	return c.Sandbox.Deploy(ctx, &paddockv1.DeployRequest{Name: name, Filename: entry, Files: files})
}

// Deploy stores a version of the named code.
func (c *Client) Deploy(ctx context.Context, name string, bundle Bundle) (*paddockv1.DeployResponse, error) {
	request := &paddockv1.DeployRequest{Name: name, Filename: bundle.Filename, SkipEvaluation: bundle.SkipEvaluation}
	switch {
	case bytes.HasPrefix(bundle.Content, []byte("\x00asm")):
		request.Bundle = &paddockv1.DeployRequest_Wasm{Wasm: bundle.Content}
	case utf8.Valid(bundle.Content):
		request.Bundle = &paddockv1.DeployRequest_Source{Source: string(bundle.Content)}
	default:
		return nil, errors.New("the bundle is neither Wasm nor UTF-8 text")
	}
	return c.Sandbox.Deploy(ctx, request)
}

// Request is a request to a handler.
type Request struct {
	// URL is the path and query, which choose the mount (default "/").
	URL string
	// Method defaults to GET, or to POST with a body.
	Method string
	Header http.Header
	Body   []byte
	// JSON, if not nil, is encoded as the body.
	JSON any
	// Ref runs that code, with no grants or config, instead of a mount.
	Ref string
}

// Response is a handler's answer. Its own 404 or 500 is an answer too, not an error.
type Response struct {
	Status          int
	Header          http.Header
	Body            []byte
	TraceID, SpanID string
	Usage           *paddockv1.Usage
}

// JSON decodes the body into v.
func (r *Response) JSON(v any) error { return json.Unmarshal(r.Body, v) }

// Invoke runs a handler. Bodies travel byte for byte, both ways.
func (c *Client) Invoke(ctx context.Context, r Request) (*Response, error) {
	request, err := r.message()
	if err != nil {
		return nil, err
	}
	answer, err := c.Sandbox.Invoke(ctx, request)
	if err != nil {
		return nil, err
	}
	return responseOf(answer), nil
}

func (r Request) message() (*paddockv1.InvokeRequest, error) {
	request := &paddockv1.InvokeRequest{Url: r.URL, Method: r.Method, Ref: r.Ref, Raw: true, Headers: map[string]string{}}
	if r.JSON != nil {
		var err error
		if r.Body, err = json.Marshal(r.JSON); err != nil {
			return nil, err
		}
		request.Headers["content-type"] = "application/json"
	}
	if r.Body != nil {
		request.Body = &paddockv1.InvokeRequest_Data{Data: r.Body}
	}
	for name, values := range r.Header {
		name, separator := strings.ToLower(name), ", "
		if name == "cookie" {
			separator = "; "
		}
		request.Headers[name] = strings.Join(values, separator)
	}
	return request, nil
}

// answerMessage is what Invoke and Run both answer with.
type answerMessage interface {
	GetStatus() uint32
	GetHeaders() map[string]string
	GetSetCookies() []string
	GetData() []byte
	GetTraceId() string
	GetSpanId() string
	GetUsage() *paddockv1.Usage
}

func responseOf(answer answerMessage) *Response {
	header := http.Header{}
	for name, value := range answer.GetHeaders() {
		header.Set(name, value)
	}
	for _, cookie := range answer.GetSetCookies() {
		header.Add("Set-Cookie", cookie)
	}
	return &Response{
		Status: int(answer.GetStatus()), Header: header, Body: answer.GetData(),
		TraceID: answer.GetTraceId(), SpanID: answer.GetSpanId(), Usage: answer.GetUsage(),
	}
}
