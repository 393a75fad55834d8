BEGIN TRANSACTION;
CREATE TABLE latest (
    registry TEXT NOT NULL, control TEXT NOT NULL, fingerprint TEXT, facts BLOB NOT NULL,
    PRIMARY KEY (registry, control)
);
CREATE TABLE verdicts (
    registry TEXT NOT NULL, control TEXT NOT NULL, verdict TEXT NOT NULL, at TEXT NOT NULL, since TEXT NOT NULL
);
INSERT INTO "verdicts" VALUES('twinhook.yaml','edits','verified','2026-12-26T10:02:53+00:00','2026-12-26T10:02:53+00:00');
INSERT INTO "verdicts" VALUES('twinhook.yaml','tests','verified','2026-12-26T10:02:54+00:00','2026-12-26T10:02:54+00:00');
CREATE TABLE witnesses (
    registry TEXT NOT NULL, control TEXT NOT NULL, mutation TEXT NOT NULL, test TEXT NOT NULL,
    PRIMARY KEY (registry, control, mutation)
);
INSERT INTO "witnesses" VALUES('twinhook.yaml','tests','unfixed','fees.test.js::fee / ten');
CREATE INDEX verdicts_by_twin ON verdicts (registry, control, at);
COMMIT;
