package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAt(t *testing.T) {
	own, packaged, bare := Frame{File: "app.ts", Line: 3}, Frame{File: "../node_modules/a/b.js", Line: 9}, Frame{Function: "main"}
	assert.Empty(t, At(nil))
	assert.Equal(t, " in main", At([]Frame{bare}))
	assert.Equal(t, " at app.ts:3", At([]Frame{bare, own, packaged}))
	assert.Equal(t, " at ../node_modules/a/b.js:9 (called from app.ts:3)", At([]Frame{packaged, packaged, own}))
}
