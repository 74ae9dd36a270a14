PRAGMA application_id = 0;
PRAGMA user_version = 0;
BEGIN TRANSACTION;
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY, jpeg BLOB,
    sighting INTEGER UNIQUE REFERENCES sightings ON DELETE CASCADE
);
INSERT INTO "pictures" VALUES(1,X'6A706567',1);
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, words TEXT, what TEXT, x REAL, y REAL, z REAL, frame TEXT,
    from_x REAL, from_y REAL, seen REAL, score REAL, misses INTEGER
);
INSERT INTO "sightings" VALUES(1,' red bag ','red bag',3.0,2.0,0.0,'map',1.0,2.0,1800000000.0,0.9,0);
CREATE INDEX by_time ON sightings (seen, words, x, y, frame);
CREATE INDEX by_place ON sightings (x, y);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sightings',1);
COMMIT;
