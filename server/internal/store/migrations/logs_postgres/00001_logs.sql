-- The columns are explained in ../logs_sqlite.

-- +goose Up

CREATE TABLE logs (
  tenant BIGINT NOT NULL,
  time BIGINT NOT NULL,
  span BIGINT NOT NULL,
  trace BYTEA NOT NULL,
  size BIGINT NOT NULL,
  severity BIGINT NOT NULL,
  source TEXT NOT NULL,
  service TEXT NOT NULL,
  code TEXT NOT NULL,
  body TEXT COLLATE "C" NOT NULL,
  rest BYTEA NOT NULL,
  PRIMARY KEY (tenant, time, span)
);
CREATE INDEX logs_by_trace ON logs (tenant, trace, time, span);
CREATE INDEX logs_of_trouble ON logs (tenant, time, span) WHERE severity >= 2;

CREATE TABLE log_usage (
  tenant BIGINT PRIMARY KEY,
  bytes BIGINT NOT NULL
);

CREATE TABLE stats (
  tenant BIGINT NOT NULL,
  time BIGINT NOT NULL,
  service TEXT NOT NULL,
  code TEXT NOT NULL,
  requests BIGINT NOT NULL,
  total_wall_ms DOUBLE PRECISION NOT NULL,
  wall_ms DOUBLE PRECISION NOT NULL,
  cpu_ms DOUBLE PRECISION NOT NULL,
  memory_bytes DOUBLE PRECISION NOT NULL,
  outbound_calls BIGINT NOT NULL,
  PRIMARY KEY (tenant, time, service, code)
);
