package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

func parseMultipart(a vm.Args) any {
	parts, err := readParts(a.Bytes(0), a.String(1))
	if err != nil {
		return fmt.Errorf("the body is not a valid multipart form: %w", err)
	}
	return parts
}

func readParts(body []byte, contentType string) ([]any, error) {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(body, []byte("--"+parameters["boundary"]+"--")) {
		return nil, errors.New("it lacks its last boundary")
	}
	parts := []any{}
	for reader := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]); ; {
		part, err := reader.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			return parts, nil
		} else if err != nil {
			return nil, err
		}
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		name, named := disposition["name"]
		if !named {
			return nil, errors.New("a part has no name")
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		entry := []any{name, content}
		if filename, isFile := disposition["filename"]; isFile {
			entry = append(entry, filename, part.Header.Get("Content-Type"))
		}
		parts = append(parts, entry)
	}
}
