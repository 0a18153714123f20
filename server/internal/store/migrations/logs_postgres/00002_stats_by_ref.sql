-- +goose Up

ALTER TABLE stats
  ADD COLUMN ref TEXT NOT NULL DEFAULT '',
  DROP CONSTRAINT stats_pkey,
  ADD PRIMARY KEY (tenant, time, service, code, ref);
