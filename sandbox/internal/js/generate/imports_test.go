package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImportsPointDown(t *testing.T) {
	check := func(file, statement string) error {
		sources := map[string]string{
			"web/base/idl.ts": "", "web/dom/events.ts": "", "web/fetch/host.d.ts": "",
			"web/url/a.ts": `import { b } from "./b";`, "web/url/b.ts": "import {\n  c,\n} from \"./c\";", "web/url/c.ts": "",
		}
		sources[file] = statement
		return checkImports(sources)
	}
	assert.NoError(t, check("web/url/c.ts", `import { x } from "../base/idl";`))
	assert.NoError(t, check("web/url/c.ts", `import type { A } from "./a";`))
	assert.ErrorContains(t, check("web/url/c.ts", `import "./a";`), "web/url/a.ts → web/url/b.ts → web/url/c.ts → web/url/a.ts")
	assert.ErrorContains(t, check("web/url/c.ts", `import type { X } from "../fetch/host";`), "not in a lower layer")
	assert.ErrorContains(t, check("web/url/c.ts", `export { x } from "../dom/events";`), "not in a lower layer")
	assert.ErrorContains(t, check("web/url/c.ts", `import { x } from "./none";`), "does not exist")
	assert.ErrorContains(t, check("web/new/a.ts", ""), "in no layer")
}
