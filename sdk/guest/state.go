package guest

import (
	"encoding/json"
	"time"
)

// Get reads a key of the mount's durable state.
func Get(key string) (value string, found bool, err error) {
	outcome := hostStateGet(key)
	if outcome != 1 {
		return "", false, check(outcome)
	}
	return string(result(0)), true, nil
}

// Put writes a key.
func Put(key, value string) error { return check(hostStatePut(key, value)) }

// Delete removes a key, if it is there.
func Delete(key string) error { return check(hostStateDelete(key)) }

// Swap writes next only if the key has the value expected, and reports whether it did. A nil
// expected means that the key must be absent, and a nil next deletes it.
func Swap(key string, expected, next *string) (bool, error) {
	outcome := hostStateSwap(key, expected, next)
	return outcome == 1, check(outcome)
}

// PutExpiring is Put for a key that is gone after a time, from a millisecond to ten years.
func PutExpiring(key, value string, ttl time.Duration) error {
	ms := ttl.Milliseconds()
	return check(hostStatePutExpiring(key, value, int32(ms), int32(ms>>32)))
}

// SwapExpiring is Swap for a key that is gone after a time, from a millisecond to ten years.
func SwapExpiring(key string, expected, next *string, ttl time.Duration) (bool, error) {
	outcome := hostStateSwapExpiring(key, expected, next, ttl.Milliseconds())
	return outcome == 1, check(outcome)
}

// List returns keys that start with prefix, in order, and the cursor of the next page. That is
// empty after the last. A limit of 0 is the server's default.
func List(prefix, cursor string, limit int) (keys []string, next string, err error) {
	if err := check(hostStateList(prefix, cursor, int32(limit))); err != nil {
		return nil, "", err
	}
	err = json.Unmarshal(result(0), &keys)
	return keys, string(result(1)), err
}
