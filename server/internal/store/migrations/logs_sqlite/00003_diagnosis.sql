-- +goose Up

-- Failures, summed by their cause and the minute. Times are in Unix nanoseconds. `traces` has the latest trace
-- ids one after the other, and `latest` the remainder of the latest FailureGroup, in protobuf.
CREATE TABLE failures (
  tenant INTEGER NOT NULL,
  cause INTEGER NOT NULL,
  minute INTEGER NOT NULL,
  service TEXT NOT NULL,
  by_breaker INTEGER NOT NULL,
  count INTEGER NOT NULL,
  first_time INTEGER NOT NULL,
  last_time INTEGER NOT NULL,
  first_ref TEXT NOT NULL,
  traces TEXT NOT NULL,
  latest BLOB NOT NULL,
  PRIMARY KEY (tenant, cause, minute)
) WITHOUT ROWID;
CREATE INDEX failures_by_time ON failures (tenant, minute);

-- `sealed` is a Recording in protobuf, encrypted.
CREATE TABLE recordings (
  tenant INTEGER NOT NULL,
  span INTEGER NOT NULL,
  time INTEGER NOT NULL,
  size INTEGER NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (tenant, span)
);
CREATE INDEX recordings_by_time ON recordings (tenant, time, size);

CREATE TABLE recording_usage (
  tenant INTEGER PRIMARY KEY,
  bytes INTEGER NOT NULL
);
