-- SQLite and PostgreSQL both read this file. Times are Unix nanoseconds; settings are the JSON of
-- the API's messages.

-- +goose Up

-- One row. Every change to the catalog locks it and raises the revision.
CREATE TABLE catalog (
  revision BIGINT NOT NULL,
  key_fingerprint TEXT NOT NULL
);
INSERT INTO catalog VALUES (0, '');

-- An id is random, so that nothing of a deleted tenant can pass to a new one of the same name.
CREATE TABLE tenants (
  id BIGINT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  revision BIGINT NOT NULL,
  settings TEXT NOT NULL,
  breaker TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE code (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  ref TEXT NOT NULL,
  description TEXT NOT NULL,
  bundle BYTEA NOT NULL,
  PRIMARY KEY (tenant, ref)
);

CREATE TABLE mounts (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name TEXT NOT NULL,
  settings TEXT NOT NULL,
  PRIMARY KEY (tenant, name)
);

CREATE TABLE tokens (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id TEXT NOT NULL,
  hash BYTEA NOT NULL,
  settings TEXT NOT NULL,
  PRIMARY KEY (tenant, id)
);

CREATE TABLE secrets (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name TEXT NOT NULL,
  sealed BYTEA NOT NULL,
  update_time BIGINT NOT NULL,
  PRIMARY KEY (tenant, name)
);

-- Bytes, not text: a JavaScript string may hold NUL, and keys sort the same in every locale.
CREATE TABLE state (
  tenant BIGINT NOT NULL,
  mount TEXT NOT NULL,
  key BYTEA NOT NULL,
  size BIGINT NOT NULL,
  value BYTEA NOT NULL,
  PRIMARY KEY (tenant, mount, key),
  FOREIGN KEY (tenant, mount) REFERENCES mounts ON DELETE CASCADE
);

-- Every write of a tenant's state locks its row here first.
CREATE TABLE state_usage (
  tenant BIGINT PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  bytes BIGINT NOT NULL
);
