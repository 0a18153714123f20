package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"unicode/utf8"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

const (
	maxKeyBytes   = 1 << 10
	maxValueBytes = 1 << 20
	// entryOverhead is what an entry counts for beside its key and value, so that tiny ones are not free.
	entryOverhead = 64

	defaultListLimit = 100
	maxListLimit     = 1000
)

// State is one mount's ctx.state.
type State struct {
	store  *Store
	tenant int64
	mount  string
	quota  int64
}

// State returns a mount's state. quota bounds that of all the tenant's mounts together.
func (s *Store) State(tenant int64, mount string, quota int64) *State {
	return &State{store: s, tenant: tenant, mount: mount, quota: quota}
}

// StateBytes is how much of its quota a tenant's state takes.
func (s *Store) StateBytes(ctx context.Context, tenant int64) (bytes int64, err error) {
	err = s.main.read(ctx, func(q session) error {
		return optional(q.row(`SELECT bytes FROM state_usage WHERE tenant = $1`, tenant).Scan(&bytes))
	})
	return bytes, err
}

// lockState makes the transaction the only writer of a tenant's state, and returns that state's size.
func lockState(q session, tenant int64) (bytes int64, err error) {
	err = q.row(`UPDATE state_usage SET bytes = bytes WHERE tenant = $1 RETURNING bytes`, tenant).Scan(&bytes)
	return bytes, err
}

// Get returns nil for an absent key.
func (s *State) Get(ctx context.Context, key string) (value *string, err error) {
	if err := checkEntry(key, nil); err != nil {
		return nil, err
	}
	err = s.store.main.read(ctx, func(q session) error {
		value, err = s.get(q, key)
		return err
	})
	return value, err
}

func (s *State) get(q session, key string) (*string, error) {
	var value []byte
	err := q.row(`SELECT value FROM state WHERE tenant = $1 AND mount = $2 AND key = $3`, s.tenant, s.mount, []byte(key)).Scan(&value)
	if err != nil {
		return nil, optional(err)
	}
	return new(string(value)), nil
}

// Put sets a key's value.
func (s *State) Put(ctx context.Context, key, value string) error {
	_, err := s.write(ctx, key, &value, func(*string) bool { return true })
	return err
}

// Delete removes a key, if it is there.
func (s *State) Delete(ctx context.Context, key string) error {
	_, err := s.write(ctx, key, nil, func(*string) bool { return true })
	return err
}

// Swap writes next only if the value is expected, and says whether it did.
func (s *State) Swap(ctx context.Context, key string, expected, next *string) (bool, error) {
	return s.write(ctx, key, next, func(old *string) bool {
		return old == expected || old != nil && expected != nil && *old == *expected
	})
}

func (s *State) write(ctx context.Context, key string, next *string, proceed func(old *string) bool) (bool, error) {
	if err := checkEntry(key, next); err != nil {
		return false, err
	}
	// Keys are listed as text. One that an earlier release let in can still be read and deleted.
	if next != nil && !utf8.ValidString(key) {
		return false, problem.WithHint(sandbox.Failf(sandbox.CodeBadRequest, "a key of the state must be UTF-8"),
			"Encode it as hex or base64.")
	}
	errDeclined := &sandbox.Failure{} // rolls back, which spares a sync to disk
	transaction := func(q session) error {
		used, err := lockState(q, s.tenant)
		if err == nil {
			err = q.row(`SELECT 1 FROM mounts WHERE tenant = $1 AND name = $2`, s.tenant, s.mount).Scan(new(int))
		}
		if errors.Is(err, sql.ErrNoRows) {
			return sandbox.Failf(sandbox.CodeNotFound, "mount %q was deleted, and its state with it", s.mount)
		} else if err != nil {
			return err
		}
		old, err := s.get(q, key)
		if err != nil {
			return err
		}
		if !proceed(old) {
			return errDeclined
		}
		growth := entrySize(key, next) - entrySize(key, old)
		if growth > 0 && used+growth > s.quota {
			return problem.WithHint(sandbox.Exceeded("stored_state_bytes", used+growth, s.quota, "the tenant's state is full"),
				"Delete keys that are no longer needed, or ask the operator to raise quotas.storedStateBytes.")
		}
		if growth > 0 {
			if err := s.store.checkRoomForData(growth); err != nil {
				return err
			}
		}
		if err := s.set(q, key, next); err != nil {
			return err
		}
		return q.exec(`UPDATE state_usage SET bytes = $1 WHERE tenant = $2`, used+growth, s.tenant)
	}
	err := s.store.stateWrites.take(ctx, s.tenant, func() error { return s.store.main.write(ctx, transaction) })
	if errors.Is(err, errDeclined) {
		return false, nil
	}
	return err == nil, err
}

func (s *State) set(q session, key string, value *string) error {
	if value == nil {
		return q.exec(`DELETE FROM state WHERE tenant = $1 AND mount = $2 AND key = $3`, s.tenant, s.mount, []byte(key))
	}
	return q.exec(`INSERT INTO state VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, mount, key) DO UPDATE SET size = excluded.size, value = excluded.value`,
		s.tenant, s.mount, []byte(key), entrySize(key, value), []byte(*value))
}

func entrySize(key string, value *string) int64 {
	if value == nil {
		return 0
	}
	return int64(entryOverhead + len(key) + len(*value))
}

func checkEntry(key string, value *string) error {
	switch {
	case len(key) > maxKeyBytes:
		return problem.WithHint(sandbox.Exceeded("state_key_bytes", int64(len(key)), maxKeyBytes, "the key is too long"),
			"Use a hash of it as the key.")
	case value != nil && len(*value) > maxValueBytes:
		return problem.WithHint(sandbox.Exceeded("state_value_bytes", int64(len(*value)), maxValueBytes, "the value is too large"),
			"Split the value over several keys.")
	}
	return nil
}

// List gives the keys that start with prefix in the order of their bytes, a page at a time.
func (s *State) List(ctx context.Context, prefix, cursor string, limit int) (keys []string, next string, err error) {
	from, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || limit < 0 {
		return nil, "", sandbox.Failf(sandbox.CodeBadRequest, "state.list takes a positive limit, and a cursor that it gave")
	}
	if err := checkEntry(prefix, nil); err != nil {
		return nil, "", err
	}
	limit = min(cmp.Or(limit, defaultListLimit), maxListLimit)
	// No UTF-8 text has the byte 0xff, so it ends the range.
	args := []any{s.tenant, s.mount, []byte(max(prefix, string(from))), []byte(prefix + "\xff"), limit + 1}
	err = s.store.main.read(ctx, func(q session) error {
		return q.each(`SELECT key FROM state WHERE tenant = $1 AND mount = $2 AND key >= $3 AND key < $4 ORDER BY key LIMIT $5`,
			args, func(rows *sql.Rows) error {
				var key []byte
				err := rows.Scan(&key)
				keys = append(keys, string(key))
				return err
			})
	})
	if len(keys) > limit {
		keys, next = keys[:limit], base64.RawURLEncoding.EncodeToString([]byte(keys[limit]))
	}
	return keys, next, err
}
