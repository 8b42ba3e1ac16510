-- A journal of format 1, with every kind of event. Every later version must be able to read it, so never edit it.
PRAGMA application_id = 1886351212;
PRAGMA user_version = 1;
CREATE TABLE segments (id INTEGER PRIMARY KEY AUTOINCREMENT, version TEXT NOT NULL, settings TEXT NOT NULL) STRICT;
CREATE TABLE turns (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    events TEXT NOT NULL,
    actions TEXT NOT NULL,
    UNIQUE (segment, number)
) STRICT;
INSERT INTO segments VALUES (7, '0.0.1', '{"poolLabel":"site","localSurge":true,
    "virtualNodeLabel":["kind","virtual"],"virtualNodeTaint":"far","namespaces":["shops"],"webhook":true}');
INSERT INTO turns VALUES (7, 1, 1800000000000, '[
    {"listing":{"feed":1}},
    {"seen":{"feed":1,"object":{"metadata":{"name":"oslo"}}}},
    {"listed":{"feed":1}},
    {"absent":{"feed":2}},
    {"statusSeen":{"feed":1,"object":{"metadata":{"name":"oslo"},"status":{}}}},
    {"gone":{"feed":1,"namespace":"","name":"oslo"}},
    {"done":{"request":1,"version":"12"}},
    {"refused":{"request":2,"code":409,"message":"modified"}},
    {"lost":{"request":3,"cause":"timeout"}},
    {"webhookServing":{"clientConfig":{"url":"https://127.0.0.1:9443"}}}
]', '[{"line":"stop feed 9","hash":"0123456789abcdef"}]');
