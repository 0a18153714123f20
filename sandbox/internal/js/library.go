package js

//go:generate go run ./generate

import (
	_ "embed" // for the scripts
	"sync"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/handler"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/nodejs"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/nodejs/core"
	nodecrypto "github.com/paddock-sandbox/paddock/sandbox/internal/js/nodejs/crypto"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/nodejs/http"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/nodejs/zlib"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/base"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/compression"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/crypto"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/dom"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/ecmascript"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/encoding"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/fetch"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/file"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/intl"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/logging"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/messaging"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/sockets"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/streams"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/url"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/webassembly"
)

//go:embed gen/modules.js
var scripts string

var library = sync.OnceValue(func() *realm.Library {
	var all []realm.Part
	for _, part := range parts() {
		all = append(all, part)
	}
	return realm.NewLibrary(scripts, all...)
})

// parts gives each part under the file that declares its operations, if it has any, for TypeScript.
func parts() map[string]realm.Part {
	return map[string]realm.Part{
		"web/base/invocation.d.ts":  handler.Part(),
		"web/base/host.d.ts":        base.Part(),
		"web/dom/host.d.ts":         dom.Part(),
		"web/url/host.d.ts":         url.Part(),
		"web/crypto/host.d.ts":      crypto.Part(),
		"web/intl/host.d.ts":        intl.Part(),
		"web/logging/host.d.ts":     logging.Part(),
		"web/ecmascript/host.d.ts":  ecmascript.Part(),
		"web/streams/host.d.ts":     streams.Part(),
		"web/encoding/host.d.ts":    encoding.Part(),
		"web/compression/host.d.ts": compression.Part(),
		"web/file/host.d.ts":        file.Part(),
		"web/messaging/host.d.ts":   messaging.Part(),
		"web/fetch/host.d.ts":       fetch.Part(),
		"web/sockets/host.d.ts":     sockets.Part(),
		"web/webassembly/host.d.ts": webassembly.Part(),
		"nodejs/host.d.ts":          nodejs.Part(),
		"nodejs/core/host.d.ts":     core.Part(),
		"nodejs/crypto/host.d.ts":   nodecrypto.Part(),
		"nodejs/http/host.d.ts":     http.Part(),
		"nodejs/zlib/host.d.ts":     zlib.Part(),
	}
}
