// Package paddock holds the files of this repository that the command carries with it.
//
// It is here because Go embeds no file from a folder above. The client is in sdk/go, and the sandbox in sandbox.
package paddock

import "embed"

// Files has the manual, and what `paddock init` gives to a project. Its content may change with any release.
//
//go:embed docs sdk/guest/index.d.ts sdk/guest/files.d.ts sdk/ts/src/throwaway.ts gen/paddock.schema.json
var Files embed.FS
