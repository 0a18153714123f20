-- +goose Up

-- The secrets that the operator's grants inject. They belong to no tenant.
CREATE TABLE operator_secrets (
  name TEXT PRIMARY KEY,
  sealed BYTEA NOT NULL,
  update_time BIGINT NOT NULL
);
