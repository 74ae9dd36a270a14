PRAGMA application_id = 1382174825;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE calls (
        id INTEGER PRIMARY KEY, call_id TEXT NOT NULL UNIQUE,
        session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        name TEXT NOT NULL, provider_id TEXT NOT NULL, contract_id TEXT NOT NULL,
        arguments TEXT NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL,
        started_early INTEGER NOT NULL, started REAL NOT NULL, finished REAL NOT NULL,
        told INTEGER NOT NULL DEFAULT 0);
INSERT INTO "calls" VALUES(1,'014008f8959d','default','done','move','robot','robonix/ros/move','{"to": "hall"}','succeeded','done',0,1.79820782357855892181e+09,1.79820782357909893993e+09,1);
INSERT INTO "calls" VALUES(2,'5d9a64547f68','default','done','drive','robot','robonix/ros/drive','{"to": "kitchen"}','succeeded','done',0,1.79820782364230442049e+09,1.79820782364736747745e+09,1);
INSERT INTO "calls" VALUES(3,'994a79c9fcae','driving','driving','move','robot','robonix/ros/move','{}','running','',0,1.79820782369215774543e+09,0.0,0);
INSERT INTO "calls" VALUES(4,'35e91a0ac399','driving','driving','pick','robot','robonix/ros/pick','{}','planned','',0,0.0,0.0,0);
INSERT INTO "calls" VALUES(5,'9556b19fb69b','asking','asking','ask_user','pilot','ask_user','{"question": "Which cup?"}','waiting','',0,0.0,0.0,0);
CREATE TABLE frames (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, jpeg BLOB NOT NULL);
INSERT INTO "frames" VALUES(1,'0ebd502562dd07cde286ca85c395c514',X'FFD82061206672616D65');
CREATE TABLE happenings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        time REAL NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "happenings" VALUES(1,'default','done',1.79820782352291655544e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(2,'default','done',1.7982078235471003055e+09,'model','{"purpose": "plan", "duration_s": 0.012338275999809412, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(3,'default','done',1.79820782358937716481e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(4,'default','done',1.79820782362315273288e+09,'model','{"purpose": "plan", "duration_s": 0.033311273000435904, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(5,'default','done',1.79820782364595460893e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(6,'default','done',1.79820782364643073081e+09,'model','{"purpose": "plan", "duration_s": 9.67010000749724e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "On my way.", "error": ""}');
INSERT INTO "happenings" VALUES(7,'default','done',1.79820782365488195421e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(8,'default','done',1.79820782365533494949e+09,'model','{"purpose": "plan", "duration_s": 9.195299981001881e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "There.", "error": ""}');
INSERT INTO "happenings" VALUES(9,'default','compact',1.79820782366232681274e+09,'model','{"purpose": "summarise", "duration_s": 4.6767000185354846e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "The robot drove to the kitchen.", "error": ""}');
INSERT INTO "happenings" VALUES(10,'default','compact',1.7982078236633615494e+09,'notice','{"text": "compacted 8 older messages"}');
INSERT INTO "happenings" VALUES(11,'driving','driving',1798207823.66853,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(12,'driving','driving',1.79820782368052744862e+09,'model','{"purpose": "plan", "duration_s": 0.011622364000231755, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(13,'asking','asking',1.7982078236944389343e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(14,'asking','asking',1.79820782370307111737e+09,'model','{"purpose": "plan", "duration_s": 0.008205136000015045, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(15,'asking','asking',1.79820782370893788334e+09,'status','{"state": "waiting_input", "waiting_for": "answer", "text": "Which cup?"}');
CREATE TABLE messages (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, position INTEGER,
        time REAL NOT NULL, body TEXT NOT NULL);
INSERT INTO "messages" VALUES(1,'default',NULL,1.79820782352038383488e+09,'{"role": "user", "text": "\u53bb\u53a8\u623f", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(2,'default',NULL,1.79820782352264523507e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(3,'default',NULL,1.79820782354817128179e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c334ccbf2", "name": "move", "arguments": "{\"to\": \"hall\"}", "extras": {}, "call_id": "014008f8959d"}], "extras": {}}');
INSERT INTO "messages" VALUES(4,'default',NULL,1.79820782358825349812e+09,'{"role": "tool", "tool_call_id": "c334ccbf2", "call_id": "014008f8959d", "name": "move", "outcome": "succeeded", "text": "done"}');
INSERT INTO "messages" VALUES(5,'default',NULL,1.79820782358917832374e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(6,'default',NULL,1.798207823632398367e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c6bf6986e", "name": "drive", "arguments": "{\"to\": \"kitchen\"}", "extras": {}, "call_id": "5d9a64547f68"}], "extras": {}}');
INSERT INTO "messages" VALUES(7,'default',NULL,1.79820782364512681958e+09,'{"role": "tool", "tool_call_id": "c6bf6986e", "call_id": "5d9a64547f68", "name": "drive", "outcome": "pending", "text": "job 5d9a64547f68 is running"}');
INSERT INTO "messages" VALUES(8,'default',NULL,1.79820782364577031135e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(9,'default',8,1.79820782364688897133e+09,'{"role": "assistant", "text": "On my way.", "calls": [], "extras": {}}');
INSERT INTO "messages" VALUES(10,'default',9,1.79820782365413880344e+09,'{"role": "user", "text": "[pilot] Job 5d9a64547f68 (drive {\"to\": \"kitchen\"}) ended. succeeded: done", "origin": "outcome", "images": [], "call_id": "5d9a64547f68", "outcome": "succeeded", "result": "done"}');
INSERT INTO "messages" VALUES(11,'default',10,1.7982078236546802521e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(12,'default',11,1.79820782365564227106e+09,'{"role": "assistant", "text": "There.", "calls": [], "extras": {}}');
INSERT INTO "messages" VALUES(13,'default',6,1.79820782366267848013e+09,'{"role": "user", "text": "[pilot] Earlier: The robot drove to the kitchen.", "origin": "summary", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(14,'default',7,1.79820782366270494464e+09,'{"role": "user", "text": "[pilot] The real outcomes of the latest earlier calls, oldest first:\n- move {\"to\": \"hall\"}: succeeded: done\n- drive {\"to\": \"kitchen\"}: pending: job 5d9a64547f68 is running", "origin": "ledger", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(15,'driving',0,1.79820782366794133183e+09,'{"role": "user", "text": "fetch", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(16,'driving',1,1.79820782366838955879e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(17,'driving',2,1.79820782368131256104e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c5e587b24", "name": "move", "arguments": "{}", "extras": {}, "call_id": "994a79c9fcae"}, {"id": "c2396cd2e", "name": "pick", "arguments": "{}", "extras": {}, "call_id": "35e91a0ac399"}], "extras": {}}');
INSERT INTO "messages" VALUES(18,'asking',0,1.79820782369371128081e+09,'{"role": "user", "text": "take the cup", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(19,'asking',1,1.79820782369426345826e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(20,'asking',2,1.79820782370788502697e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c8c81b34a", "name": "ask_user", "arguments": "{\"question\": \"Which cup?\"}", "extras": {}, "call_id": "9556b19fb69b"}], "extras": {}}');
CREATE TABLE open_batches (
        id INTEGER PRIMARY KEY, batch_id TEXT NOT NULL, session_id TEXT NOT NULL,
        task_id TEXT NOT NULL, round INTEGER NOT NULL, side_effects INTEGER NOT NULL,
        call_ids TEXT NOT NULL);
INSERT INTO "open_batches" VALUES(1,'59e2ec5984ec4292a2021f4868a5c31a','driving','driving',0,1,'["994a79c9fcae"]');
CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        turn_id TEXT NOT NULL, source INTEGER NOT NULL, text TEXT NOT NULL, accepted REAL NOT NULL,
        finished REAL, state TEXT, error TEXT, message TEXT, final_text TEXT,
        waiting TEXT,  -- JSON: the call that waits for an operator
        UNIQUE (session_id, task_id));
INSERT INTO "tasks" VALUES(1,'default','done','done',0,'去厨房',1.7982078235195465088e+09,1.7982078236581730843e+09,'completed','none','','There.',NULL);
INSERT INTO "tasks" VALUES(2,'default','compact','compact',0,'',1.79820782365882658954e+09,1.79820782366354870798e+09,'completed','none','','',NULL);
INSERT INTO "tasks" VALUES(3,'driving','driving','driving',0,'fetch',1.79820782366743373873e+09,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(4,'asking','asking','asking',0,'take the cup',1.79820782369312834737e+09,NULL,NULL,NULL,NULL,NULL,'{"call_id": "9556b19fb69b", "kind": "answer", "expires": 4951807823.708523}');
CREATE INDEX open_tasks ON tasks (id) WHERE finished IS NULL;
CREATE INDEX calls_of_task ON calls (session_id, task_id);
CREATE UNIQUE INDEX histories ON messages (session_id, position) WHERE position IS NOT NULL;
CREATE INDEX happenings_of_task ON happenings (session_id, task_id);
COMMIT;
