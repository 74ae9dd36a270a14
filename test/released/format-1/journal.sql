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
INSERT INTO "calls" VALUES(1,'833d8eafab72','default','done','move','robot','robonix/ros/move','{"to": "hall"}','succeeded','done',0,1.79820922040483284001e+09,1.79820922040521121026e+09,1);
INSERT INTO "calls" VALUES(2,'0caaf948d931','default','done','drive','robot','robonix/ros/drive','{"to": "kitchen"}','succeeded','done',0,1.79820922044298338888e+09,1.79820922044991207125e+09,1);
INSERT INTO "calls" VALUES(3,'d2775c5cfca4','driving','driving','move','robot','robonix/ros/move','{}','running','',0,1.79820922052993726735e+09,0.0,0);
INSERT INTO "calls" VALUES(4,'e8a17c8b98fc','driving','driving','pick','robot','robonix/ros/pick','{}','planned','',0,0.0,0.0,0);
INSERT INTO "calls" VALUES(5,'ff91cc37a39a','asking','asking','ask_user','pilot','ask_user','{"question": "Which cup?"}','waiting','',0,0.0,0.0,0);
CREATE TABLE frames (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, jpeg BLOB NOT NULL);
INSERT INTO "frames" VALUES(1,'0ebd502562dd07cde286ca85c395c514',X'FFD82061206672616D65');
CREATE TABLE happenings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        time REAL NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "happenings" VALUES(1,'default','done',1.79820922036193799973e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(2,'default','done',1.79820922038910818102e+09,'model','{"purpose": "plan", "duration_s": 0.02641628400033369, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(3,'default','done',1.79820922040638279913e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(4,'default','done',1.79820922042808651925e+09,'model','{"purpose": "plan", "duration_s": 0.021391352000136976, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(5,'default','done',1.79820922044869899742e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(6,'default','done',1.79820922044910669326e+09,'model','{"purpose": "plan", "duration_s": 8.735299979889533e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "On my way.", "error": ""}');
INSERT INTO "happenings" VALUES(7,'default','done',1.79820922045074415209e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(8,'default','done',1.79820922046249055863e+09,'model','{"purpose": "plan", "duration_s": 9.438599954592064e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "There.", "error": ""}');
INSERT INTO "happenings" VALUES(9,'default','compact',1.79820922046478986738e+09,'model','{"purpose": "summarise", "duration_s": 3.469499915809138e-05, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "The robot drove to the kitchen.", "error": ""}');
INSERT INTO "happenings" VALUES(10,'default','compact',1.79820922046885752678e+09,'notice','{"text": "compacted 8 older messages"}');
INSERT INTO "happenings" VALUES(11,'driving','driving',1.79820922047039365773e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(12,'driving','driving',1.79820922049143767356e+09,'model','{"purpose": "plan", "duration_s": 0.020773142000507505, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(13,'asking','asking',1.79820922054349565505e+09,'image','{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}');
INSERT INTO "happenings" VALUES(14,'asking','asking',1.79820922056978845602e+09,'model','{"purpose": "plan", "duration_s": 0.009969713999453234, "prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0, "text": "", "error": ""}');
INSERT INTO "happenings" VALUES(15,'asking','asking',1.79820922058483910564e+09,'status','{"state": "waiting_input", "waiting_for": "answer", "text": "Which cup?"}');
CREATE TABLE messages (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, position INTEGER,
        time REAL NOT NULL, body TEXT NOT NULL);
INSERT INTO "messages" VALUES(1,'default',NULL,1.79820922035184812548e+09,'{"role": "user", "text": "\u53bb\u53a8\u623f", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(2,'default',NULL,1.79820922035408711434e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(3,'default',NULL,1798209220.39003,'{"role": "assistant", "text": "", "calls": [{"id": "c324a54df", "name": "move", "arguments": "{\"to\": \"hall\"}", "extras": {}, "call_id": "833d8eafab72"}], "extras": {}}');
INSERT INTO "messages" VALUES(4,'default',NULL,1.79820922040571451192e+09,'{"role": "tool", "tool_call_id": "c324a54df", "call_id": "833d8eafab72", "name": "move", "outcome": "succeeded", "text": "done"}');
INSERT INTO "messages" VALUES(5,'default',NULL,1.79820922040621185298e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(6,'default',NULL,1.7982092204334490299e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c7f4964d0", "name": "drive", "arguments": "{\"to\": \"kitchen\"}", "extras": {}, "call_id": "0caaf948d931"}], "extras": {}}');
INSERT INTO "messages" VALUES(7,'default',NULL,1.79820922044763946531e+09,'{"role": "tool", "tool_call_id": "c7f4964d0", "call_id": "0caaf948d931", "name": "drive", "outcome": "pending", "text": "job 0caaf948d931 is running"}');
INSERT INTO "messages" VALUES(8,'default',NULL,1.79820922044853281972e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(9,'default',8,1.79820922044950532911e+09,'{"role": "assistant", "text": "On my way.", "calls": [], "extras": {}}');
INSERT INTO "messages" VALUES(10,'default',9,1.7982092204502968788e+09,'{"role": "user", "text": "[pilot] Job 0caaf948d931 (drive {\"to\": \"kitchen\"}) ended. succeeded: done", "origin": "outcome", "images": [], "call_id": "0caaf948d931", "outcome": "succeeded", "result": "done"}');
INSERT INTO "messages" VALUES(11,'default',10,1.79820922045062804228e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(12,'default',11,1.79820922046279501908e+09,'{"role": "assistant", "text": "There.", "calls": [], "extras": {}}');
INSERT INTO "messages" VALUES(13,'default',6,1.79820922046799778941e+09,'{"role": "user", "text": "[pilot] Earlier: The robot drove to the kitchen.", "origin": "summary", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(14,'default',7,1.79820922046802735331e+09,'{"role": "user", "text": "[pilot] The real outcomes of the latest earlier calls, oldest first:\n- move {\"to\": \"hall\"}: succeeded: done\n- drive {\"to\": \"kitchen\"}: pending: job 0caaf948d931 is running", "origin": "ledger", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(15,'driving',0,1.79820922046986579894e+09,'{"role": "user", "text": "fetch", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(16,'driving',1,1.79820922047022819512e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(17,'driving',2,1.79820922049521493913e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c33402c73", "name": "move", "arguments": "{}", "extras": {}, "call_id": "d2775c5cfca4"}, {"id": "ce454b46f", "name": "pick", "arguments": "{}", "extras": {}, "call_id": "e8a17c8b98fc"}], "extras": {}}');
INSERT INTO "messages" VALUES(18,'asking',0,1.79820922054245185849e+09,'{"role": "user", "text": "take the cup", "origin": "user", "images": [], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(19,'asking',1,1.79820922054331111907e+09,'{"role": "user", "text": "[pilot] Now seen: camera front.", "origin": "frame", "images": [{"digest": "0ebd502562dd07cde286ca85c395c514", "label": "camera front", "width": 64, "height": 48}], "call_id": "", "outcome": null, "result": ""}');
INSERT INTO "messages" VALUES(20,'asking',2,1.79820922057091307638e+09,'{"role": "assistant", "text": "", "calls": [{"id": "c0d3967dc", "name": "ask_user", "arguments": "{\"question\": \"Which cup?\"}", "extras": {}, "call_id": "ff91cc37a39a"}], "extras": {}}');
CREATE TABLE open_batches (
        id INTEGER PRIMARY KEY, batch_id TEXT NOT NULL, session_id TEXT NOT NULL,
        task_id TEXT NOT NULL, round INTEGER NOT NULL, side_effects INTEGER NOT NULL,
        call_ids TEXT NOT NULL);
INSERT INTO "open_batches" VALUES(1,'a7453de74cdc416384fb36123b5edb42','driving','driving',0,1,'["d2775c5cfca4"]');
CREATE TABLE repeating (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE);
CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        turn_id TEXT NOT NULL, source INTEGER NOT NULL, text TEXT NOT NULL, accepted REAL NOT NULL,
        finished REAL, state TEXT, error TEXT, message TEXT, final_text TEXT,
        waiting TEXT,  -- JSON: the call that waits for an operator
        UNIQUE (session_id, task_id));
INSERT INTO "tasks" VALUES(1,'default','done','done',0,'去厨房',1.79820922034312129017e+09,1.79820922046306681633e+09,'completed','none','','There.',NULL);
INSERT INTO "tasks" VALUES(2,'default','compact','compact',0,'',1.79820922046417474744e+09,1.79820922046904301642e+09,'completed','none','','',NULL);
INSERT INTO "tasks" VALUES(3,'driving','driving','driving',0,'fetch',1798209220.46953,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(4,'asking','asking','asking',0,'take the cup',1.7982092205311427116e+09,NULL,NULL,NULL,NULL,NULL,'{"call_id": "ff91cc37a39a", "kind": "answer", "expires": 4951809220.579164}');
CREATE INDEX open_tasks ON tasks (id) WHERE finished IS NULL;
CREATE INDEX calls_of_task ON calls (session_id, task_id);
CREATE UNIQUE INDEX histories ON messages (session_id, position) WHERE position IS NOT NULL;
CREATE INDEX happenings_of_task ON happenings (session_id, task_id);
COMMIT;
