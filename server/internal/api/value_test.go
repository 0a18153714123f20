package api

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestOnlyWhatAValueKeepsIsJSON(t *testing.T) {
	for body, kept := range map[string]bool{
		`{"a": [1.50, -2e3, null], "12345678901234567890\"[": "x"}`: true, `9007199254740992`: true, `0.1`: true,
		`9007199254740993`: false, `1e400`: false, `1e-400`: false, `0.10000000000000000001`: false,
		`{"a": 1, "a": 2}`: false, `"\ud800"`: false, `{`: false, `"\`: false,
		strings.Repeat("[", 40) + strings.Repeat("]", 40): false, `"` + strings.Repeat("x", maxJSONBytes) + `"`: false,
	} {
		assert.Equal(t, kept, losslessValue("Application/Problem+JSON; charset=utf-8", []byte(body)) != nil, "%.80s", body)
	}
	assert.Nil(t, losslessValue("text/plain", []byte("1")))
}

func TestEveryDoubleIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Float64().Draw(t, "number")
		text, err := json.Marshal(number)
		require.NoError(t, err)
		value := losslessValue("application/json", text)
		require.NotNil(t, value)
		require.Equal(t, number, value.GetNumberValue())
	})
}
