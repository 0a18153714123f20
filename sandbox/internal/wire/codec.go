package wire

import (
	"encoding/binary"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// maxItems bounds a list, so that a frame of empty items cannot decode to many times its size.
const maxItems = 1 << 15

// A codec moves fields in one direction or the other. Each message lists its fields once, for
// both, so that the two sides cannot drift apart.
type codec struct {
	buf      []byte
	decoding bool
	broken   bool
}

type integer interface {
	~int | ~int64 | ~uint8 | ~uint32 | ~uint64
}

func number[T integer](c *codec, v *T) {
	if !c.decoding {
		c.buf = binary.AppendVarint(c.buf, int64(*v))
		return
	}
	n, size := binary.Varint(c.buf)
	if size <= 0 || int64(T(n)) != n {
		c.broken = true
		return
	}
	*v, c.buf = T(n), c.buf[size:]
}

// length moves the count of what follows. Each item takes at least a byte.
func length(c *codec, n int) int {
	number(c, &n)
	if c.decoding && (c.broken || n < 0 || n > len(c.buf)) {
		c.broken = true
		return 0
	}
	return n
}

func text(c *codec, v *string) {
	n := length(c, len(*v))
	if c.decoding {
		*v, c.buf = string(c.buf[:n]), c.buf[n:]
	} else {
		c.buf = append(c.buf, *v...)
	}
}

func texts(c *codec, vs ...*string) {
	for _, v := range vs {
		text(c, v)
	}
}

func flag(c *codec, v *bool) {
	var n uint8
	if *v {
		n = 1
	}
	number(c, &n)
	if c.decoding {
		*v = n != 0
	}
}

func list[T any](c *codec, v *[]T, item func(*codec, *T)) {
	n := length(c, len(*v))
	if c.decoding && n > maxItems {
		c.broken = true
		return
	}
	if c.decoding && n > 0 {
		*v = make([]T, n)
	}
	for i := range *v {
		item(c, &(*v)[i])
	}
}

func optional[T any](c *codec, v **T, item func(*codec, *T)) {
	present := *v != nil
	flag(c, &present)
	if !present {
		return
	}
	if c.decoding {
		*v = new(T)
	}
	item(c, *v)
}

func field(c *codec, f *engine.Field) { texts(c, &f.Name, &f.Value) }

func request(c *codec, r *engine.Incoming) {
	texts(c, &r.Method, &r.Origin, &r.URL, &r.RemoteAddress)
	list(c, &r.Header, field)
}

func reply(c *codec, r *engine.ReplyHead) {
	number(c, &r.Status)
	list(c, &r.Header, field)
	texts(c, &r.StatusText, &r.URL)
	flag(c, &r.Redirected)
	number(c, &r.Size)
}

func refusal(c *codec, r *engine.Refusal) {
	number(c, &r.ID)
	texts(c, &r.Code, &r.Detail, &r.Capability, &r.Limit)
	number(c, &r.Status)
}

func stateResult(c *codec, r *engine.StateResult) {
	optional(c, &r.Value, text)
	flag(c, &r.Swapped)
	list(c, &r.Keys, text)
	text(c, &r.Cursor)
}

func fault(c *codec, f *engine.Fault) {
	number(c, &f.Kind)
	texts(c, &f.Text, &f.Hint, &f.Site)
	list(c, &f.Stack, frame)
	number(c, &f.Refusal)
	number(c, &f.Observed)
	flag(c, &f.Explained)
	flag(c, &f.Compiling)
}

func frame(c *codec, f *engine.Place) {
	texts(c, &f.Function, &f.File)
	number(c, &f.Line)
	number(c, &f.Column)
	number(c, &f.Repeats)
}
