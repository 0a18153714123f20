package guest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"strings"
)

// Grant is an [http.RoundTripper] that sends requests through the grant of this name. The host
// follows redirects and decompresses the reply. For a prefix grant the URL is a path.
type Grant string

// Client returns a client that uses the grant.
func (g Grant) Client() *http.Client { return &http.Client{Transport: g} }

// RoundTrip implements [http.RoundTripper].
func (g Grant) RoundTrip(r *http.Request) (*http.Response, error) {
	var body, header strings.Builder
	if r.Body != nil {
		defer r.Body.Close()
		if _, err := io.Copy(&body, r.Body); err != nil {
			return nil, err
		}
	}
	if err := r.Header.Write(&header); err != nil {
		return nil, err
	}
	status := hostRequest(string(g), r.Method, r.URL.String(), header.String(), body.String())
	if err := check(status); err != nil {
		return nil, err
	}
	reply := result(0)
	replyHeader, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(append(result(1), '\n')))).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(int(status))), StatusCode: int(status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: r,
		Header: http.Header(replyHeader), Body: io.NopCloser(bytes.NewReader(reply)), ContentLength: int64(len(reply)),
	}, nil
}
