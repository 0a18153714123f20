package vault

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASecretOpensOnlyWhereItWasSealed(t *testing.T) {
	v, err := New(NewKey() + "\r\n")
	require.NoError(t, err)
	other, err := New(NewKey())
	require.NoError(t, err)
	sealed := v.Seal(1, "key", "value")

	value, err := v.Open(1, "key", sealed)
	require.NoError(t, err)
	assert.Equal(t, "value", value)
	_, err = v.Open(2, "key", sealed)
	assert.Error(t, err)
	_, err = v.Open(1, "other", sealed)
	assert.Error(t, err)
	_, err = other.Open(1, "key", sealed)
	assert.Error(t, err)
}
