package cli

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/textfile"
)

func readText(name string) ([]byte, error) { return textfile.Read(name, 4<<20) }

func readMessage(name string, message proto.Message) error {
	content, err := readText(name)
	if err != nil {
		return err
	}
	if err := protojson.Unmarshal(content, message); err != nil {
		return fmt.Errorf("%s: %s", name, problem.ExplainJSON(content, err))
	}
	return nil
}

// setNumbers sets fields of Limits or Quotas by name. A field's name gives its unit, so
// wall_clock_ms takes "2s" and memory_bytes takes "64MiB". An empty value clears the field.
func setNumbers(message proto.Message, values map[string]string) error {
	m := message.ProtoReflect()
	fields := m.Descriptor().Fields()
	for name, value := range values {
		field := fields.ByName(protoreflect.Name(strings.ReplaceAll(name, "-", "_")))
		if field == nil {
			field = fields.ByJSONName(name)
		}
		if field == nil {
			var known []string
			for i := range fields.Len() {
				known = append(known, string(fields.Get(i).Name()))
			}
			return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
		if value == "" {
			m.Clear(field)
			continue
		}
		switch n, err := parseAmount(string(field.Name()), value); {
		case err != nil:
			return fmt.Errorf("%s=%s: give a whole number, a time such as 2s, or a size such as 64MiB", name, value)
		case field.Kind() == protoreflect.DoubleKind:
			m.Set(field, protoreflect.ValueOfFloat64(float64(n)))
		case n > math.MaxUint32:
			return fmt.Errorf("%s=%s is too large", name, value)
		default:
			m.Set(field, protoreflect.ValueOfUint32(uint32(n)))
		}
	}
	return nil
}

func parseAmount(field, value string) (uint64, error) {
	if duration, err := time.ParseDuration(value); err == nil && duration >= 0 && strings.HasSuffix(field, "_ms") {
		return uint64(math.Ceil(float64(duration) / 1e6)), nil // up, since zero may mean off
	}
	if strings.HasSuffix(field, "_bytes") {
		return humanize.ParseBytes(value)
	}
	return strconv.ParseUint(value, 10, 64)
}

// span is a flag's duration that may also be given in days.
type span struct{ time.Duration }

func (s *span) UnmarshalText(text []byte) (err error) {
	s.Duration, err = parseSpan(string(text))
	return err
}

func parseSpan(value string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); err == nil && strings.HasSuffix(value, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	length, err := time.ParseDuration(value)
	if err != nil {
		return 0, fmt.Errorf("%q is not a span such as 90s, 15m or 30d", value)
	}
	return length, nil
}

// parseTime takes a point in time, or a span (15m, 30d) that is counted from now in the given direction.
func parseTime(value string, direction time.Duration) (time.Time, error) {
	return parseTimeIn(time.Local, value, direction)
}

func parseTimeIn(zone *time.Location, value string, direction time.Duration) (time.Time, error) {
	if length, err := parseSpan(value); err == nil {
		return time.Now().Add(direction * length), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, value, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither a span such as 15m or 30d nor a time such as 2030-01-31T09:00:00Z", value)
}

// secretFromEnvironment never quotes a value, which a mistaken KEY=VALUE would hold.
func secretFromEnvironment(key string) (string, error) {
	value := os.Getenv(key)
	if value == "" {
		name, _, _ := strings.Cut(key, "=")
		return "", fmt.Errorf("--secret takes the name of an environment variable, and %.40q is not set", name)
	}
	return value, nil
}
