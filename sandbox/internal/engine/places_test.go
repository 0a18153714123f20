package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAt(t *testing.T) {
	own, packaged, bare := Place{File: "app.ts", Line: 3}, Place{File: "../node_modules/a/b.js", Line: 9}, Place{Function: "main"}
	assert.Empty(t, At(nil))
	assert.Equal(t, " in main", At([]Place{bare}))
	assert.Equal(t, " at app.ts:3", At([]Place{bare, own, packaged}))
	assert.Equal(t, " at ../node_modules/a/b.js:9 (called from app.ts:3)", At([]Place{packaged, packaged, own}))
}
