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
