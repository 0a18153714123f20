package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/report"
	"github.com/paddock-sandbox/paddock/server/internal/textfile"
)

type invokeCommand struct {
	Path string `arg:"" optional:"" default:"/" help:"The path and query, which choose the mount; or a ref, to run it unmounted."`
	requestFlags
	Ref string `help:"Run this code, with no grants or config, instead of a mount."`
	clientFlags
}

// requestFlags describe a request for a handler.
type requestFlags struct {
	Method string   `short:"X" help:"The default is GET, or POST with a body."`
	Header []string `short:"H" sep:"none" help:"Send a header." placeholder:"'NAME: VALUE'"`
	Body   *string  `short:"d" help:"The body, or @FILE, or @- for stdin. JSON is sent as such unless a header says otherwise."`
}

func (i *invokeCommand) Run(ctx context.Context) error {
	request, err := i.request(i.Path)
	if err != nil {
		return err
	}
	request.Ref, request.Raw = i.Ref, !i.JSON
	if strings.HasPrefix(i.Path, "code:") {
		request.Url, request.Ref = "/", i.Path
	}
	return i.call(ctx, func(c *client) error {
		answer, err := c.Sandbox.Invoke(ctx, request)
		if c.json {
			return c.sayUnless(err, answer, "")
		}
		if failure, ok := errors.AsType[*paddock.Error](err); ok && c.explain(ctx, failure.Problem.GetTraceId(), os.Stderr) == nil {
			return errReported
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%d %s, trace %s\n",
			answer.GetStatus(), http.StatusText(int(answer.GetStatus())), report.Safe(answer.GetTraceId()))
		return printBody(answer.GetData())
	})
}

func (i *requestFlags) request(path string) (*paddockv1.InvokeRequest, error) {
	request := &paddockv1.InvokeRequest{Url: "/" + strings.TrimPrefix(path, "/"), Method: i.Method, Headers: map[string]string{}}
	for _, header := range i.Header {
		name, value, found := strings.Cut(header, ":")
		if !found {
			return nil, fmt.Errorf("--header %q is not of the form 'NAME: VALUE'", header)
		}
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		if earlier, repeated := request.GetHeaders()[name]; repeated {
			value = earlier + ", " + value
		}
		request.Headers[name] = value
	}
	if i.Body == nil {
		return request, nil
	}
	body := []byte(*i.Body)
	if file, found := strings.CutPrefix(*i.Body, "@"); found {
		var err error
		if body, err = textfile.ReadBytes(file, 1<<30); err != nil {
			return nil, err
		}
	}
	request.Body = &paddockv1.InvokeRequest_Data{Data: body}
	// What starts as JSON is sent as JSON even if it is malformed, so that the handler says so.
	start := strings.TrimLeft(string(body[:min(len(body), 64)]), "\ufeff \t\r\n")
	switch _, stated := request.GetHeaders()["content-type"]; {
	case stated:
	case json.Valid(body) || strings.HasPrefix(start, "{") || strings.HasPrefix(start, "["):
		request.Headers["content-type"] = "application/json"
	case utf8.Valid(body):
		request.Headers["content-type"] = "text/plain; charset=utf-8"
	}
	return request, nil
}

// printBody gives a pipe the exact bytes, and a terminal only what is safe to show.
func printBody(body []byte) error {
	if len(body) > 0 && report.IsTerminal(os.Stdout) {
		if utf8.Valid(body) {
			body = []byte(report.Safe(strings.TrimSuffix(strings.ReplaceAll(string(body), "\r\n", "\n"), "\n")) + "\n")
		} else {
			body = fmt.Appendf(nil, "(%s that are not text: redirect the output to a file)\n", report.Bytes(float64(len(body))))
		}
	}
	_, err := os.Stdout.Write(body)
	return err
}
