-- +goose Up

-- SQLite cannot change a primary key in place.
CREATE TABLE stats_by_ref (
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
  ref TEXT NOT NULL,
  PRIMARY KEY (tenant, time, service, code, ref)
) WITHOUT ROWID;
INSERT INTO stats_by_ref SELECT *, '' FROM stats;
DROP TABLE stats;
ALTER TABLE stats_by_ref RENAME TO stats;
