-- +goose Up

-- Columns hold what a query filters on; `rest` is the remainder of the LogRecord, in protobuf.
CREATE TABLE logs (
  tenant INTEGER NOT NULL,
  time INTEGER NOT NULL,
  span INTEGER NOT NULL,
  trace BLOB NOT NULL,
  size INTEGER NOT NULL,
  severity INTEGER NOT NULL,
  source TEXT NOT NULL,
  service TEXT NOT NULL,
  code TEXT NOT NULL,
  body TEXT NOT NULL,
  rest BLOB NOT NULL,
  PRIMARY KEY (tenant, time, span)
) WITHOUT ROWID;
CREATE INDEX logs_by_trace ON logs (tenant, trace);
CREATE INDEX logs_of_trouble ON logs (tenant, time, span) WHERE severity >= 2;

CREATE TABLE log_usage (
  tenant INTEGER PRIMARY KEY,
  bytes INTEGER NOT NULL
);

-- Invocations, summed by ten seconds. `time` is in Unix seconds, and `code` is empty for a success.
CREATE TABLE stats (
  tenant INTEGER NOT NULL,
  time INTEGER NOT NULL,
  service TEXT NOT NULL,
  code TEXT NOT NULL,
  requests INTEGER NOT NULL,
  total_wall_ms REAL NOT NULL,
  wall_ms REAL NOT NULL,
  cpu_ms REAL NOT NULL,
  memory_bytes REAL NOT NULL,
  outbound_calls INTEGER NOT NULL,
  PRIMARY KEY (tenant, time, service, code)
) WITHOUT ROWID;
