-- paddock.db as format 1 wrote it. Never change this file: add one for each new format.
BEGIN TRANSACTION;
CREATE TABLE catalog (
  revision BIGINT NOT NULL,
  key_fingerprint TEXT NOT NULL
);
INSERT INTO "catalog" VALUES(8,'26e2af6e117116d877b6675cd21becc8');
CREATE TABLE code (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  ref TEXT NOT NULL,
  description TEXT NOT NULL,
  bundle BYTEA NOT NULL,
  PRIMARY KEY (tenant, ref)
);
INSERT INTO "code" VALUES(68152410014727,'code:orders@6fab512163605e1f5527bf79feee2716','{"name":"orders","version":"6fab512163605e1f5527bf79feee2716","ref":"code:orders@6fab512163605e1f5527bf79feee2716","engine":"js","filename":"orders.js","sizeBytes":28,"createTime":"2026-12-25T19:35:51.246235506Z"}',X'6578706F72742064656661756C74202829203D3E2022666972737422');
INSERT INTO "code" VALUES(68152410014727,'code:orders@7ab46c49c6db143efa82b479950f324b','{"name":"orders","version":"7ab46c49c6db143efa82b479950f324b","ref":"code:orders@7ab46c49c6db143efa82b479950f324b","engine":"js","filename":"orders.js","sizeBytes":195,"createTime":"2026-12-25T19:35:51.612667591Z"}',X'6578706F72742064656661756C7420286D73672C2063747829203D3E207B2069662028216D73672E626F6479292072657475726E205B6374782E73746174652E67657428226B22292C206374782E636F6E6669672E776F72642C206374782E736563726574732E4B45595D2E6A6F696E28293B206374782E73746174652E70757428226B222C206D73672E626F6479293B20636F6E736F6C652E7761726E282273746F72656422293B207468726F77206E6577204572726F722822626F6F6D2229207D');
CREATE TABLE format (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "format" VALUES(1,0,1,'2026-12-25 19:35:49');
INSERT INTO "format" VALUES(2,1,1,'2026-12-25 19:35:49');
CREATE TABLE mounts (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name TEXT NOT NULL,
  settings TEXT NOT NULL,
  PRIMARY KEY (tenant, name)
);
INSERT INTO "mounts" VALUES(68152410014727,'orders','{"name":"orders","path":"/orders","ref":"code:orders@7ab46c49c6db143efa82b479950f324b","access":"token","config":{"word":"config"},"secrets":{"KEY":"key"},"cors":{"origins":["https://app.example"]},"grants":{"api":{"httpOut":{"hosts":["*.example.com"],"inject":{"header":"x-key","secret":"key"}}},"self":{"prefix":{"path":"/orders"}}},"etag":"62fayji3cltu5bjp","previousRef":"code:orders@6fab512163605e1f5527bf79feee2716","createTime":"2026-12-25T19:35:51.530734982Z","updateTime":"2026-12-25T19:35:51.834455549Z"}');
CREATE TABLE secrets (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name TEXT NOT NULL,
  sealed BYTEA NOT NULL,
  update_time BIGINT NOT NULL,
  PRIMARY KEY (tenant, name)
);
INSERT INTO "secrets" VALUES(68152410014727,'key',X'F2E8F2DF9DF318A2DA586B810141F5E10CD81E7F7CFE6E04A80567E7C01EABA16527588B7A98614B',1798227351212814938);
CREATE TABLE state (
  tenant BIGINT NOT NULL,
  mount TEXT NOT NULL,
  key BYTEA NOT NULL,
  size BIGINT NOT NULL,
  value BYTEA NOT NULL,
  PRIMARY KEY (tenant, mount, key),
  FOREIGN KEY (tenant, mount) REFERENCES mounts ON DELETE CASCADE
);
INSERT INTO "state" VALUES(68152410014727,'orders',X'6B',70,X'7374617465');
CREATE TABLE state_usage (
  tenant BIGINT PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  bytes BIGINT NOT NULL
);
INSERT INTO "state_usage" VALUES(72148217637685,0);
INSERT INTO "state_usage" VALUES(68152410014727,70);
CREATE TABLE tenants (
  id BIGINT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  revision BIGINT NOT NULL,
  settings TEXT NOT NULL,
  breaker TEXT NOT NULL DEFAULT '{}'
);
INSERT INTO "tenants" VALUES(72148217637685,'default',1,'{"name":"default","etag":"ygvhimn4ywztgevg","createTime":"2026-12-25T19:35:49.377934961Z","updateTime":"2026-12-25T19:35:49.377934961Z"}','{}');
INSERT INTO "tenants" VALUES(68152410014727,'acme',8,'{"name":"acme","limits":{"wallClockMs":20000},"egressAllow":["10.0.0.0/8"],"quotas":{"storedStateBytes":8589934592},"etag":"nyktk7u3a7yvwlsv","createTime":"2026-12-25T19:35:51.188979940Z","updateTime":"2026-12-25T19:35:51.188979940Z"}','{}');
CREATE TABLE tokens (
  tenant BIGINT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id TEXT NOT NULL,
  hash BYTEA NOT NULL,
  settings TEXT NOT NULL,
  PRIMARY KEY (tenant, id)
);
INSERT INTO "tokens" VALUES(68152410014727,'sjd6ygkrdehuhfkt',X'D842C64FAF9E41222DEB8B4083E6FF3A02671EBA3113C336ACF551F237DA2B7E','{"id":"sjd6ygkrdehuhfkt","role":"invoke","mounts":["orders"],"createTime":"2026-12-25T19:35:51.949410153Z"}');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('format',2);
COMMIT;
