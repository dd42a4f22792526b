PRAGMA page_size = 1024;
BEGIN TRANSACTION;
CREATE TABLE counters (
    name TEXT NOT NULL, counter TEXT NOT NULL, amount INTEGER NOT NULL, PRIMARY KEY (name, counter)
);
INSERT INTO "counters" VALUES('usage#2026-03-01','calls',2);
CREATE TABLE records (
    partition TEXT NOT NULL, key TEXT NOT NULL, scope TEXT NOT NULL, author TEXT NOT NULL,
    data TEXT NOT NULL, version INTEGER NOT NULL, expires_at INTEGER, format INTEGER NOT NULL,
    PRIMARY KEY (partition, key)
);
INSERT INTO "records" VALUES('agent_culture','kind','deployment','deployment',printf('%1007s', '') || '{"name":"kind"}',1,NULL,1);
INSERT INTO "records" VALUES('event#1','outbox','dm:ana','ana',printf('%1014s', '') || '{"parts":["Olá 😀"]}',1,4102444800,1);
INSERT INTO "records" VALUES('person#ana','preferences','dm:ana','ana',printf('%1005s', '') || '{"zone":"Europe/Warsaw"}',3,NULL,1);
CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
COMMIT;
PRAGMA user_version = 2;
