BEGIN TRANSACTION;
CREATE TABLE calls (
    plan TEXT, node INTEGER, provider TEXT, contract TEXT, note TEXT, PRIMARY KEY (plan, node)
);
INSERT INTO "calls" VALUES('velocity',1,'ros','robonix/ros/drive','{"topic": "/released/cmd_vel", "duration_s": 30.0, "frame": "base"}');
INSERT INTO "calls" VALUES('service',1,'ros','robonix/ros/slow','{"service": "/released/slow", "servers": ["010f78fd415356bb0000000000001603"]}');
INSERT INTO "calls" VALUES('goal',1,'ros','robonix/ros/go','{"action": "/released/go", "servers": ["010f78fd415356bb0000000000002003"], "goal": "dd9d0188c540451280e206955f5fbcf7", "accepted": true}');
CREATE TABLE plans (id TEXT PRIMARY KEY, received INTEGER NOT NULL);
INSERT INTO "plans" VALUES('done',1);
INSERT INTO "plans" VALUES('barred',0);
INSERT INTO "plans" VALUES('goal',1);
INSERT INTO "plans" VALUES('velocity',1);
INSERT INTO "plans" VALUES('service',1);
COMMIT;
