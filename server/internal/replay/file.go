package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/recording"
)

// MaxFileBytes has room for the largest recording and the largest code, as JSON spells them.
const MaxFileBytes = 256 << 20

// Encode gives the content of a file, indented so that it can be read and compared.
func Encode(r *pb.Recording, code *pb.GetCodeResponse) ([]byte, error) {
	compact, err := protojson.Marshal(&pb.SavedRecording{FormatVersion: recording.FormatVersion, Recording: r, Code: code})
	if err != nil {
		return nil, err
	}
	// protojson varies its own spacing on purpose.
	var indented bytes.Buffer
	err = json.Indent(&indented, compact, "", "  ")
	return append(indented.Bytes(), '\n'), err
}

// Decode undoes Encode.
func Decode(content []byte) (*pb.SavedRecording, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	// The version comes first, since a newer file may differ in anything else.
	var head struct{ FormatVersion uint32 }
	err := json.Unmarshal(content, &head)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is damaged, or is no recording: %w", err)
	case head.FormatVersion == 0:
		return nil, errors.New("it has no formatVersion, so it was not written by `paddock replay --save`")
	case head.FormatVersion > recording.FormatVersion:
		return nil, recording.TooNew(head.FormatVersion)
	}
	saved := &pb.SavedRecording{}
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(content, saved); err != nil {
		return nil, fmt.Errorf("it is damaged: %s", problem.ExplainJSON(content, err))
	}
	if saved.Recording == nil || saved.Code.GetBundle() == nil && len(saved.Code.GetFiles()) == 0 {
		return nil, errors.New("it is damaged: it lacks its recording or its code")
	}
	return saved, nil
}
