-- The columns are explained in ../logs_sqlite.

-- +goose Up

CREATE TABLE failures (
  tenant BIGINT NOT NULL,
  cause BIGINT NOT NULL,
  minute BIGINT NOT NULL,
  service TEXT NOT NULL,
  by_breaker BIGINT NOT NULL,
  count BIGINT NOT NULL,
  first_time BIGINT NOT NULL,
  last_time BIGINT NOT NULL,
  first_ref TEXT NOT NULL,
  traces TEXT NOT NULL,
  latest BYTEA NOT NULL,
  PRIMARY KEY (tenant, cause, minute)
);
CREATE INDEX failures_by_time ON failures (tenant, minute);

CREATE TABLE recordings (
  tenant BIGINT NOT NULL,
  span BIGINT NOT NULL,
  time BIGINT NOT NULL,
  size BIGINT NOT NULL,
  sealed BYTEA NOT NULL,
  PRIMARY KEY (tenant, span)
);
CREATE INDEX recordings_by_time ON recordings (tenant, time, size);

CREATE TABLE recording_usage (
  tenant BIGINT PRIMARY KEY,
  bytes BIGINT NOT NULL
);
