-- +goose Up

-- `due` is when a waiting job may start, when a running one's lease ends, and when a finished one ended.
-- `description` is the Job in protobuf. A job outlives its mount, so that is no foreign key.
CREATE TABLE jobs (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id TEXT NOT NULL,
  mount TEXT NOT NULL,
  key BYTEA,
  state TEXT NOT NULL,
  due BIGINT NOT NULL,
  spent BIGINT NOT NULL,
  request_size BIGINT NOT NULL,
  result_size BIGINT NOT NULL,
  description BYTEA NOT NULL,
  PRIMARY KEY (tenant, id)
);
CREATE UNIQUE INDEX jobs_by_key ON jobs (tenant, mount, key) WHERE key IS NOT NULL;
CREATE INDEX jobs_unfinished ON jobs (tenant, mount, due) WHERE state IN ('waiting', 'running');
CREATE INDEX jobs_finished ON jobs (tenant, due) WHERE state NOT IN ('waiting', 'running');
CREATE INDEX jobs_by_state ON jobs (tenant, state, id);
CREATE INDEX jobs_by_mount ON jobs (tenant, mount, id);
CREATE INDEX jobs_by_mount_and_state ON jobs (tenant, mount, state, id);

-- A job's request and its result are kept apart from it, so that a change of state does not rewrite them.
CREATE TABLE job_parts (
  tenant BIGINT NOT NULL,
  id TEXT NOT NULL,
  part TEXT NOT NULL,
  content BYTEA NOT NULL,
  PRIMARY KEY (tenant, id, part),
  FOREIGN KEY (tenant, id) REFERENCES jobs ON DELETE CASCADE
);

-- One row for each mount that has unfinished jobs, with the earliest of their `due`. Finding work reads
-- only this table, and so costs the same behind any backlog.
CREATE TABLE job_queues (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  mount TEXT NOT NULL,
  due BIGINT NOT NULL,
  PRIMARY KEY (tenant, mount)
);
CREATE INDEX job_queues_by_due ON job_queues (due);

-- Every write of a tenant's jobs locks its row here first.
CREATE TABLE job_usage (
  tenant BIGINT PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  unfinished BIGINT NOT NULL,
  bytes BIGINT NOT NULL
);

-- How far each schedule has come, and the last job that it made.
CREATE TABLE job_ticks (
  tenant BIGINT NOT NULL,
  mount TEXT NOT NULL,
  schedule TEXT NOT NULL,
  until BIGINT NOT NULL,
  job TEXT NOT NULL,
  PRIMARY KEY (tenant, mount, schedule),
  FOREIGN KEY (tenant, mount) REFERENCES mounts ON DELETE CASCADE
);

-- The secrets that the operator's grants inject. They belong to no tenant.
CREATE TABLE operator_secrets (
  name TEXT PRIMARY KEY,
  sealed BYTEA NOT NULL,
  update_time BIGINT NOT NULL
);

ALTER TABLE state ADD COLUMN expire_time BIGINT;
CREATE INDEX state_expiring ON state (tenant, expire_time, mount, key) WHERE expire_time IS NOT NULL;

-- Usage and audit outlive their tenants, so they have no foreign key, and keep the name beside the id.
-- `hour` and `month` are the starts of those in UTC, in Unix seconds.
CREATE TABLE usage_hours (
  tenant BIGINT NOT NULL,
  hour BIGINT NOT NULL,
  mount TEXT NOT NULL,
  tenant_name TEXT NOT NULL,
  month BIGINT NOT NULL,
  invocations BIGINT NOT NULL,
  failures BIGINT NOT NULL,
  cpu_micros BIGINT NOT NULL,
  wall_micros BIGINT NOT NULL,
  outbound_calls BIGINT NOT NULL,
  request_bytes BIGINT NOT NULL,
  response_bytes BIGINT NOT NULL,
  PRIMARY KEY (tenant, hour, mount)
);
CREATE INDEX usage_by_hour ON usage_hours (hour);

-- The sums that budgets need, so that no node has to add up a month's hours.
CREATE TABLE usage_months (
  month BIGINT NOT NULL,
  tenant BIGINT NOT NULL,
  invocations BIGINT NOT NULL,
  cpu_micros BIGINT NOT NULL,
  update_time BIGINT NOT NULL,
  PRIMARY KEY (month, tenant)
);

-- The last batch of usage that each run of a node has stored, so that one which is sent again counts once.
CREATE TABLE usage_writers (
  id TEXT PRIMARY KEY,
  batch BIGINT NOT NULL,
  update_time BIGINT NOT NULL
);

-- An id starts with the time, in hex. `event` is the AuditEvent in protobuf.
CREATE TABLE audit (
  id TEXT PRIMARY KEY,
  tenant BIGINT NOT NULL,
  tenant_name TEXT NOT NULL,
  event BYTEA NOT NULL
);
CREATE INDEX audit_by_tenant ON audit (tenant, id);
CREATE INDEX audit_by_tenant_name ON audit (tenant_name, id);

-- When each rate's bucket will be full again. `mount` is empty for the tenant's. Only several nodes use it.
CREATE TABLE rates (
  tenant BIGINT NOT NULL,
  mount TEXT NOT NULL,
  full_time BIGINT NOT NULL,
  PRIMARY KEY (tenant, mount)
);
