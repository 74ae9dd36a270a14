PRAGMA application_id = 1382174825;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE calls (
        id INTEGER PRIMARY KEY, call_id TEXT NOT NULL UNIQUE,
        session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        name TEXT NOT NULL, provider_id TEXT NOT NULL, contract_id TEXT NOT NULL,
        arguments TEXT NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL,
        started_early INTEGER NOT NULL, started REAL NOT NULL, finished REAL NOT NULL,
        told INTEGER NOT NULL DEFAULT 0, path TEXT, value TEXT, goal TEXT);
INSERT INTO "calls" VALUES(1,'8d3261c6028d','default','set','schedule','pilot','schedule','{"task": "go to the door", "at": "2096-01-01T08:00"}','succeeded','job 8d3261c6: ''go to the door'' is set for 2096-01-01 08:00:00.',0,1.79878775999711775779e+09,1.79878776000830864901e+09,1,'0','',NULL);
INSERT INTO "calls" VALUES(2,'99cd962da3a4','default','fetch','fetch','pilot','fetch','{}','pending','',0,1.79878776002424287799e+09,0.0,0,'0','',NULL);
INSERT INTO "calls" VALUES(3,'ed748f9385c6','default','fetch','pick','robot','robonix/ros/pick','{}','succeeded','done',0,1.79878776024030518536e+09,1.79878776024049186711e+09,0,'0/0','',NULL);
INSERT INTO "calls" VALUES(4,'441411cda7ba','default','fetch','drive','robot','robonix/ros/drive','{"to": "b"}','running','',0,1.79878776025224447251e+09,0.0,0,'0/1','',NULL);
CREATE TABLE frames (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, jpeg BLOB NOT NULL);
CREATE TABLE happenings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        time REAL NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "happenings" VALUES(1,'default','set',1.79878775999608755105e+09,'model','{"purpose": "plan", "duration_s": 0.007643066999662551, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(2,'default','set',1.79878776001249027251e+09,'model','{"purpose": "plan", "duration_s": 0.00010647899944160599, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null, "text": "Done.", "error": ""}');
CREATE TABLE kept (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE messages (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, position INTEGER,
        time REAL NOT NULL, body TEXT NOT NULL);
INSERT INTO "messages" VALUES(1,'default',0,1.79878775998359107966e+09,'{"role": "user", "text": "go to the door then", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(2,'default',1,1.79878775998386144637e+09,'{"role": "user", "text": "[pilot] The robot''s state: battery {\"percent\": 80}; pose {\"x\": 0, \"y\": 0, \"frame\": \"map\"}", "origin": "note", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(3,'default',2,1.79878775999657654761e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c813902f4", "name": "schedule", "arguments": "{\"task\": \"go to the door\", \"at\": \"2096-01-01T08:00\"}", "extras": {}, "call_id": "8d3261c6028d"}], "extras": {}}');
INSERT INTO "messages" VALUES(4,'default',3,1.79878776000905442238e+09,'{"role": "tool", "tool_call_id": "c813902f4", "call_id": "8d3261c6028d", "name": "schedule", "outcome": "succeeded", "text": "job 8d3261c6: ''go to the door'' is set for 2096-01-01 08:00:00."}');
INSERT INTO "messages" VALUES(5,'default',4,1.79878776001267337795e+09,'{"role": "assistant", "text": "Done.", "calls": [], "extras": {}}');
CREATE TABLE open_batches (
        id INTEGER PRIMARY KEY, batch_id TEXT NOT NULL, session_id TEXT NOT NULL,
        task_id TEXT NOT NULL, round INTEGER NOT NULL, side_effects INTEGER NOT NULL,
        call_ids TEXT NOT NULL);
INSERT INTO "open_batches" VALUES(1,'a97420cc4ecd4ad8bc85d41fbe967427','default','fetch',0,1,'["441411cda7ba"]');
CREATE TABLE queue (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        task TEXT NOT NULL, entry TEXT NOT NULL, UNIQUE (session_id, task_id));
INSERT INTO "queue" VALUES(2,'default','later-8d3261c6','{"text": "go to the door", "source": 2, "expect": "", "budget": {"tokens": 0, "usd": 0.0}, "spoken": false, "when_busy": "queue", "automatic": false, "firing": null, "given_by": "", "pictures": []}','{"priority": 0, "standing": 2, "position": 2, "accepted": 1798787760.0042112, "hold": "none", "hold_cause": "", "later": {"id": "8d3261c6", "due": 3976243200.000002, "is_relative": false, "set_by": "set", "origin": "set", "tokens_left": null, "usd_left": null}, "scheduled": true, "started": false, "corrections": [], "parts": [], "beside": false, "displaced": []}');
INSERT INTO "queue" VALUES(3,'default','fetch','{"text": "[call] fetch {}", "source": 0, "expect": "", "budget": {"tokens": 0, "usd": 0.0}, "spoken": false, "when_busy": null, "automatic": false, "firing": null, "given_by": "", "call": ["fetch", "{}"]}','{"priority": 2, "standing": 2, "position": 3, "accepted": 1798787760.0138986, "hold": "none", "hold_cause": "", "later": null, "scheduled": false, "started": true, "corrections": [], "parts": ["arm", "base"], "beside": false, "displaced": []}');
INSERT INTO "queue" VALUES(4,'default','words','{"text": "\u53bb\u53a8\u623f", "source": 0, "expect": "", "budget": {"tokens": 0, "usd": 0.0}, "spoken": false, "when_busy": "queue", "automatic": false, "firing": null, "given_by": "anna", "pictures": []}','{"priority": 0, "standing": 2, "position": 4, "accepted": 1798787760.252865, "hold": "none", "hold_cause": "", "later": null, "scheduled": false, "started": false, "corrections": [], "parts": [], "beside": false, "displaced": []}');
CREATE TABLE repeating (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE);
CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        turn_id TEXT NOT NULL, source INTEGER NOT NULL, text TEXT NOT NULL, accepted REAL NOT NULL,
        finished REAL, state TEXT, error TEXT, message TEXT, final_text TEXT,
        waiting TEXT, verdict TEXT, usage TEXT, tools TEXT, given_by TEXT,  -- JSON: the call that waits for an operator
        UNIQUE (session_id, task_id));
INSERT INTO "tasks" VALUES(1,'default','set','set',0,'go to the door then',1.79878775995560312266e+09,1.79878776001303386684e+09,'completed','none','','Done.',NULL,'unverified','{"prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0, "cost_usd": null}','c6c34f38c1dd90caf8cfaeb29daa3c1e','');
INSERT INTO "tasks" VALUES(2,'default','fetch','fetch',0,'[call] fetch {}',1.79878776001400804513e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'');
INSERT INTO "tasks" VALUES(3,'default','words','words',0,'去厨房',1.79878776025300574298e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'anna');
CREATE TABLE tool_lists (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
INSERT INTO "tool_lists" VALUES(1,'c6c34f38c1dd90caf8cfaeb29daa3c1e','[{"name": "robonix/ros/battery", "provider_id": "robot", "description": "battery", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"read_only": true, "examples": []}}}, {"name": "robonix/ros/pose", "provider_id": "robot", "description": "pose", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"read_only": true, "examples": []}}}, {"name": "robonix/ros/scan", "provider_id": "robot", "description": "scan", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"read_only": true, "examples": []}}}, {"name": "robonix/ros/pick", "provider_id": "robot", "description": "pick", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"resources": ["arm"], "examples": []}}}, {"name": "robonix/ros/move", "provider_id": "robot", "description": "move", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"resources": ["base"], "examples": []}}}, {"name": "robonix/ros/drive", "provider_id": "robot", "description": "drive", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"background": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/dash", "provider_id": "robot", "description": "dash", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"start_early": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/discard", "provider_id": "robot", "description": "discard", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"destructive": true, "resources": ["arm"], "examples": []}}}, {"name": "robonix/ros/go_to_place", "provider_id": "robot", "description": "go_to_place", "input_schema": {"type": "object", "properties": {"place": {"type": "string", "enum": ["bench", "hall"]}}, "required": ["place"], "x-pilot": {"background": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/go_to_pose", "provider_id": "robot", "description": "go_to_pose", "input_schema": {"type": "object", "properties": {"x": {"type": "number"}, "y": {"type": "number"}}, "required": ["x", "y"], "x-pilot": {"background": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/go_round", "provider_id": "robot", "description": "go_round", "input_schema": {"type": "object", "properties": {"places": {"type": "array", "items": {"type": "string", "enum": ["bench", "hall"]}}}, "required": ["places"], "x-pilot": {"background": true, "resources": ["base"], "examples": []}}}, {"name": "robonix/ros/approach", "provider_id": "robot", "description": "approach", "input_schema": {"type": "object", "properties": {"to": {"type": "string"}, "metres": {"type": "number"}}, "x-pilot": {"background": true, "examples": []}}}]');
CREATE INDEX open_tasks ON tasks (id) WHERE finished IS NULL;
CREATE INDEX calls_of_task ON calls (session_id, task_id);
CREATE UNIQUE INDEX histories ON messages (session_id, position) WHERE position IS NOT NULL;
CREATE INDEX happenings_of_task ON happenings (session_id, task_id);
CREATE INDEX tasks_of_turn ON tasks (session_id, turn_id);
CREATE INDEX ended_turns ON tasks (finished) WHERE turn_id = task_id;
COMMIT;
