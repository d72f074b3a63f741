-- A store as format 1 wrote it: one request answered, one recalled, and one that waits for capacity.
PRAGMA application_id = 1464816203;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE policy (only INTEGER PRIMARY KEY, current TEXT NOT NULL, configured TEXT NOT NULL) STRICT;
INSERT INTO "policy" VALUES(1,'{"revision":2,"owners":["ou_owner"],"bindings":{"oc_chat":{"session":"oc_chat","role":"ordinary","executor":"antigravity"}},"fallback":"flexible","steward_api_pool":false}','{"revision":0,"owners":["ou_owner"],"bindings":{"oc_chat":{"session":"oc_chat","role":"ordinary","executor":"antigravity"}},"fallback":"flexible","steward_api_pool":false}');
CREATE TABLE recalls (request TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO "recalls" VALUES('om_092917fdf2e164d50000000000000002');
CREATE TABLE replies (
    position INTEGER PRIMARY KEY, request TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
    state TEXT NOT NULL, made_at INTEGER NOT NULL, maybe_posted_at INTEGER, posted_as TEXT NOT NULL,
    text TEXT NOT NULL, UNIQUE (request, id)) STRICT;
INSERT INTO "replies" VALUES(1,'om_ac1720e3f52774130000000000000000','2a16800e-bfd5-4f66-9bb7-95b8db7fe0dd','answer','delivered',1798908017475604,1798908017476645,'om_aaf5f88feeaa31cc0000000000000001','Here is the whole 答案 naïvely marked [answer:answered]');
INSERT INTO "replies" VALUES(2,'om_092917fdf2e164d50000000000000002','c1faf4e7-218c-4b85-8f75-f0cb49d25a33','notice','delivered',1798908019479673,1798908019481124,'om_64f7c031a14c9a030000000000000003','Attempt 1 at this request failed: the model''s quota ran out.');
INSERT INTO "replies" VALUES(3,'om_1c20ac303aa2215b0000000000000004','29f8eaa8-8561-4b9c-b523-61411acd82bd','notice','delivered',1798908021884015,1798908021885262,'om_16cfbfe61bd8adf80000000000000005','Attempt 1 at this request failed: the model''s quota ran out.');
CREATE TABLE requests (
    arrival INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, channel TEXT NOT NULL, chat TEXT NOT NULL,
    sender TEXT NOT NULL, kind TEXT NOT NULL, in_group INTEGER NOT NULL, written_at INTEGER NOT NULL,
    session TEXT NOT NULL, state TEXT NOT NULL, hold TEXT, due INTEGER, delivery_due INTEGER,
    text TEXT NOT NULL) STRICT;
INSERT INTO "requests" VALUES(1,'om_ac1720e3f52774130000000000000000','lark','oc_chat','ou_owner','text',0,1798908017171000,'oc_chat','answered',NULL,NULL,NULL,'Please answer this. [request:answered]');
INSERT INTO "requests" VALUES(2,'om_092917fdf2e164d50000000000000002','lark','oc_chat','ou_owner','text',0,1798908019174000,'oc_chat','ended','source_changed',NULL,NULL,'Please answer this. [request:recalled]');
INSERT INTO "requests" VALUES(3,'om_1c20ac303aa2215b0000000000000004','lark','oc_chat','ou_owner','text',0,1798908021178000,'oc_chat','failed','no_capacity',1798908762616199,NULL,'Please answer this. [request:waiting]');
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, cascade TEXT NOT NULL, thread TEXT NOT NULL, thread_on_api_pool INTEGER NOT NULL,
    on_codex_under_revision INTEGER NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO "sessions" VALUES('oc_chat','00b7f8c8-5516-407a-b349-b14e58854849','',0,0);
CREATE TABLE turns (
    request TEXT, attempt INTEGER, state TEXT NOT NULL, executor TEXT NOT NULL, context TEXT NOT NULL,
    first_step INTEGER NOT NULL, previous_turn TEXT NOT NULL, process TEXT NOT NULL,
    dispatched_at INTEGER NOT NULL, ended_at INTEGER NOT NULL, failure TEXT,
    PRIMARY KEY (request, attempt)) STRICT, WITHOUT ROWID;
INSERT INTO "turns" VALUES('om_092917fdf2e164d50000000000000002',0,'failed','antigravity','00b7f8c8-5516-407a-b349-b14e58854849',2,'','',1798908019175235,1798908019479522,'quota');
INSERT INTO "turns" VALUES('om_1c20ac303aa2215b0000000000000004',0,'failed','antigravity','00b7f8c8-5516-407a-b349-b14e58854849',4,'','',1798908021179213,1798908021883899,'quota');
INSERT INTO "turns" VALUES('om_ac1720e3f52774130000000000000000',0,'completed','antigravity','00b7f8c8-5516-407a-b349-b14e58854849',0,'','',1798908017172532,1798908017475435,NULL);
CREATE INDEX requests_in_chat ON requests (chat, written_at);
CREATE INDEX stops_in_chat ON requests (chat, written_at) WHERE kind = 'stop';
CREATE INDEX requests_due ON requests (due) WHERE due IS NOT NULL;
CREATE INDEX requests_in_queue ON requests (session, written_at) WHERE state IN ('queued', 'running');
CREATE INDEX requests_running ON requests (session) WHERE state = 'running';
CREATE INDEX recoveries_due ON requests (due) WHERE state = 'failed';
CREATE INDEX deliveries_due ON requests (delivery_due) WHERE delivery_due IS NOT NULL;
COMMIT;
