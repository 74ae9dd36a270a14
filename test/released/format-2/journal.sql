PRAGMA application_id = 1382174825;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE calls (
        id INTEGER PRIMARY KEY, call_id TEXT NOT NULL UNIQUE,
        session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        name TEXT NOT NULL, provider_id TEXT NOT NULL, contract_id TEXT NOT NULL,
        arguments TEXT NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL,
        started_early INTEGER NOT NULL, started REAL NOT NULL, finished REAL NOT NULL,
        told INTEGER NOT NULL DEFAULT 0);
INSERT INTO "calls" VALUES(1,'3178788644ca','default','one','battery','robot','robonix/ros/battery','{}','succeeded','done',1,1.7985253727811944484e+09,1.79852537278149819371e+09,1);
INSERT INTO "calls" VALUES(2,'1c1fb85087d7','default','two','decline','pilot','decline','{"reason": "I cannot fly."}','succeeded','the user has been told',0,1.79852537280144786835e+09,1.79852537280171585081e+09,1);
CREATE TABLE frames (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, jpeg BLOB NOT NULL);
CREATE TABLE happenings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        time REAL NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "happenings" VALUES(1,'default','one',1.79852537278034687044e+09,'model','{"purpose": "plan", "duration_s": 0.00854017300025589, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(2,'default','one',1.7985253727879920005e+09,'model','{"purpose": "plan", "duration_s": 9.811099971557269e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null, "text": "Full.", "error": ""}');
INSERT INTO "happenings" VALUES(3,'default','two',1.79852537280049371718e+09,'model','{"purpose": "plan", "duration_s": 0.007709225000326114, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null, "text": "", "error": ""}');
CREATE TABLE kept (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "kept" VALUES('routines','[{"name": "nudge", "description": "Nudge.", "program": "move(metres=1)"}]');
INSERT INTO "kept" VALUES('scheduled','[{"id": "1", "text": "go to the door", "due": 4000000000.0, "session_id": "default", "spoken": false}]');
INSERT INTO "kept" VALUES('triggers_paused','true');
CREATE TABLE messages (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, position INTEGER,
        time REAL NOT NULL, body TEXT NOT NULL);
INSERT INTO "messages" VALUES(1,'default',0,1.79852537276329636577e+09,'{"role": "user", "text": "how is the battery?", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(2,'default',1,1.79852537278636407857e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c16d50267", "name": "battery", "arguments": "{}", "extras": {}, "call_id": "3178788644ca"}], "extras": {}}');
INSERT INTO "messages" VALUES(3,'default',2,1.79852537278691434856e+09,'{"role": "tool", "tool_call_id": "c16d50267", "call_id": "3178788644ca", "name": "battery", "outcome": "succeeded", "text": "done"}');
INSERT INTO "messages" VALUES(4,'default',3,1.79852537278833866114e+09,'{"role": "assistant", "text": "Full.", "calls": [], "extras": {}}');
INSERT INTO "messages" VALUES(5,'default',4,1.79852537279002285008e+09,'{"role": "user", "text": "fly", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(6,'default',5,1.79852537280097770689e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c3bd58918", "name": "decline", "arguments": "{\"reason\": \"I cannot fly.\"}", "extras": {}, "call_id": "1c1fb85087d7"}], "extras": {}}');
INSERT INTO "messages" VALUES(7,'default',6,1.79852537280204200745e+09,'{"role": "tool", "tool_call_id": "c3bd58918", "call_id": "1c1fb85087d7", "name": "decline", "outcome": "succeeded", "text": "the user has been told"}');
CREATE TABLE open_batches (
        id INTEGER PRIMARY KEY, batch_id TEXT NOT NULL, session_id TEXT NOT NULL,
        task_id TEXT NOT NULL, round INTEGER NOT NULL, side_effects INTEGER NOT NULL,
        call_ids TEXT NOT NULL);
CREATE TABLE repeating (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE);
CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        turn_id TEXT NOT NULL, source INTEGER NOT NULL, text TEXT NOT NULL, accepted REAL NOT NULL,
        finished REAL, state TEXT, error TEXT, message TEXT, final_text TEXT,
        waiting TEXT, verdict TEXT, usage TEXT, tools TEXT,  -- JSON: the call that waits for an operator
        UNIQUE (session_id, task_id));
INSERT INTO "tasks" VALUES(1,'default','one','one',0,'how is the battery?',1.79852537276247954368e+09,1.79852537278876423837e+09,'completed','none','','Full.',NULL,'answered','{"prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null}','b2392206119d1d034b76e54d2ec7af92');
INSERT INTO "tasks" VALUES(2,'default','two','two',0,'fly',1.79852537278950595856e+09,1.79852537280663609502e+09,'completed','declined','I cannot fly.','I cannot fly.',NULL,'declined','{"prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null}','b2392206119d1d034b76e54d2ec7af92');
CREATE TABLE tool_lists (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
INSERT INTO "tool_lists" VALUES(1,'b2392206119d1d034b76e54d2ec7af92','[{"name": "robonix/ros/battery", "provider_id": "robot", "description": "battery", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"read_only": true, "examples": []}}}, {"name": "robonix/ros/pose", "provider_id": "robot", "description": "pose", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"read_only": true, "examples": []}}}, {"name": "robonix/ros/scan", "provider_id": "robot", "description": "scan", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"read_only": true, "examples": []}}}, {"name": "robonix/ros/pick", "provider_id": "robot", "description": "pick", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"resources": ["arm"], "examples": []}}}, {"name": "robonix/ros/move", "provider_id": "robot", "description": "move", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"resources": ["base"], "examples": []}}}, {"name": "robonix/ros/drive", "provider_id": "robot", "description": "drive", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"background": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/dash", "provider_id": "robot", "description": "dash", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"start_early": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/discard", "provider_id": "robot", "description": "discard", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"destructive": true, "resources": ["arm"], "examples": []}}}]');
CREATE INDEX open_tasks ON tasks (id) WHERE finished IS NULL;
CREATE INDEX calls_of_task ON calls (session_id, task_id);
CREATE UNIQUE INDEX histories ON messages (session_id, position) WHERE position IS NOT NULL;
CREATE INDEX happenings_of_task ON happenings (session_id, task_id);
CREATE INDEX tasks_of_turn ON tasks (session_id, turn_id);
COMMIT;
