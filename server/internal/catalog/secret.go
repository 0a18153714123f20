package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock/internal/mask"
	"github.com/paddock-sandbox/paddock/server/internal/urlpath"
)

// maxMountSecretBytes bounds a mount's secrets, since each invocation pays in the server for those that it masks.
const maxMountSecretBytes = 256 << 10

// Secret is a tenant's secret. Only mounts get at its value.
type Secret struct {
	Name       string
	UpdateTime time.Time
	value      string
}

// maskerOf hides secrets, also where the server has respelled one as part of a path.
func maskerOf(secrets []*Secret) *mask.Masker {
	var values []string
	for _, secret := range secrets {
		values = append(values, secret.value, urlpath.Normalize("/" + strings.TrimSpace(secret.value))[1:])
	}
	slices.Sort(values)
	return mask.New(slices.Compact(values)...)
}
