package wasm

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// environment is the request as RFC 3875 and WAGI give it, with the mount's string config and
// its secrets. Later entries win, so a caller's header cannot replace a setting.
func environment(inv *engine.Input) map[string]string {
	r, env := inv.Request, map[string]string{}
	for _, f := range r.Header {
		// A header named x_user would get the same variable as x-user, and so could pose as it.
		if strings.Contains(f.Name, "_") {
			continue
		}
		name, separator := "HTTP_"+strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_")), ", "
		if f.Name == "cookie" {
			separator = "; "
		}
		if earlier, repeated := env[name]; repeated {
			f.Value = earlier + separator + f.Value
		}
		env[name] = f.Value
	}
	base, mediaType := strings.TrimSuffix(env["HTTP_X_PADDOCK_BASE_PATH"], "/"), env["HTTP_CONTENT_TYPE"]

	var config map[string]any
	_ = json.Unmarshal([]byte(inv.Config), &config) // empty, or an object
	for name, value := range config {
		if text, ok := value.(string); ok {
			env[name] = text
		}
	}
	for _, secret := range inv.Secrets {
		env[secret.Name] = secret.Value
	}

	path, query, _ := strings.Cut(r.URL, "?")
	rawInfo := strings.TrimPrefix(path, base)
	info, err := url.PathUnescape(rawInfo)
	if err != nil {
		info = rawInfo
	}
	origin, err := url.Parse(r.Origin)
	if err != nil {
		origin = new(url.URL)
	}
	port := "80"
	if origin.Scheme == "https" {
		env["HTTPS"], port = "on", "443"
	}
	maps.Copy(env, map[string]string{
		"GATEWAY_INTERFACE": "CGI/1.1", "SERVER_PROTOCOL": "HTTP/1.1", "SERVER_SOFTWARE": "paddock",
		"SERVER_NAME": origin.Hostname(), "SERVER_PORT": cmp.Or(origin.Port(), port), "HTTP_HOST": origin.Host,
		"REQUEST_METHOD": r.Method, "REQUEST_URI": r.URL, "SCRIPT_NAME": base, "PATH_INFO": info, "QUERY_STRING": query,
		"CONTENT_LENGTH": strconv.Itoa(len(r.Body)), "CONTENT_TYPE": mediaType,
		"REMOTE_ADDR": r.RemoteAddress, "REMOTE_HOST": r.RemoteAddress,
		"X_FULL_URL": r.Origin + r.URL, "X_RAW_PATH_INFO": rawInfo, "PADDOCK_TRACE_ID": inv.TraceID,
	})
	// What an environment cannot hold is still there through paddock_v1.
	maps.DeleteFunc(env, func(name, value string) bool {
		return name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00")
	})
	return env
}

// cgiOutput is the guest's stdout. A long body goes to the server as it is written, so that it
// counts against the body limit and not against the guest's memory.
type cgiOutput struct {
	guest   *guest
	pending []byte
	// lineStart is where the header line begins that is being written.
	lineStart int

	status   int
	header   []engine.Field
	bodySize int64
	streamed bool
}

const cgiHint = `Print headers, an empty line and the body to stdout, as in "Content-Type: text/plain\n\nhello". Logs go to stderr.`

func (o *cgiOutput) Write(p []byte) (int, error) {
	o.guest.heed()
	written := len(p)
	if o.status == 0 {
		p = o.takeHeader(p)
	}
	o.bodySize += int64(len(p))
	if o.bodySize > o.guest.inv.BodyBytes {
		panic(&engine.Fault{Kind: engine.FaultBody, Observed: o.bodySize})
	}
	if len(p) == 0 || len(o.pending)+len(p) <= engine.ChunkBytes {
		o.pending = append(o.pending, p...)
		return written, nil
	}
	if !o.streamed {
		o.streamed = true
		must(o.guest.host.Stream(o.status, o.header))
	}
	must(o.write(o.pending))
	must(o.write(p))
	o.pending = o.pending[:0]
	return written, nil
}

// takeHeader consumes p up to the empty line, and returns what is left.
func (o *cgiOutput) takeHeader(p []byte) []byte {
	for line := range bytes.Lines(p) {
		if len(o.pending)+len(line) > engine.MaxHeaderBytes {
			panic(&engine.Fault{
				Kind: engine.FaultRejected, Hint: cgiHint,
				Text: fmt.Sprintf("no end to the CGI headers in %d bytes", engine.MaxHeaderBytes),
			})
		}
		o.pending, p = append(o.pending, line...), p[len(line):]
		if whole := string(o.pending[o.lineStart:][:min(3, len(o.pending)-o.lineStart)]); whole == "\n" || whole == "\r\n" {
			var err error
			if o.status, o.header, err = parseHeader(o.pending); err != nil {
				panic(&engine.Fault{Kind: engine.FaultRejected, Text: "bad CGI headers: " + err.Error(), Hint: cgiHint})
			}
			o.pending = o.pending[:0]
			break
		}
		if line[len(line)-1] == '\n' {
			o.lineStart = len(o.pending)
		}
	}
	return p
}

func (o *cgiOutput) finish() error {
	switch {
	case o.status == 0 && len(o.pending) == 0:
		return &engine.Fault{Kind: engine.FaultRejected, Text: "the program ended without CGI headers", Hint: cgiHint}
	case o.status == 0:
		return &engine.Fault{
			Kind: engine.FaultRejected, Hint: cgiHint,
			Text: fmt.Sprintf("the program ended without an empty line after CGI headers: it printed %.200q", o.pending),
		}
	case o.streamed:
		return o.write(o.pending)
	}
	return o.guest.host.Respond(o.status, o.header, o.pending)
}

func parseHeader(block []byte) (status int, header []engine.Field, err error) {
	header, err = parseFields(block)
	if err == nil && len(header) == 0 {
		err = errors.New("the output starts with an empty line")
	}
	status, stated, kept := 200, false, header[:0]
	for _, f := range header {
		switch {
		case f.Name == "status":
			code, _, _ := strings.Cut(f.Value, " ")
			status, _ = strconv.Atoi(code)
			if status < 200 || status > 599 {
				return 0, nil, fmt.Errorf("status %.40q is not from 200 to 599", f.Value)
			}
			stated = true
			continue
		case f.Name == "location" && !stated:
			status = 302
		}
		kept = append(kept, f)
	}
	return status, kept, err
}

// parseFields reads "name: value" lines.
func parseFields(block []byte) (fields []engine.Field, err error) {
	ended := slices.Concat(block, []byte("\n\n"))
	header, err := textproto.NewReader(bufio.NewReaderSize(bytes.NewReader(ended), 256)).ReadMIMEHeader()
	for name, values := range header {
		for _, value := range values {
			fields = append(fields, engine.Field{Name: strings.ToLower(name), Value: value})
		}
	}
	return fields, err
}

// write blocks while the caller is slow, since a guest never shares its instance.
func (o *cgiOutput) write(chunk []byte) error {
	_, err := o.guest.host.Write(chunk)
	return err
}
