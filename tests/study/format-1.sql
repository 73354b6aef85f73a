-- A study in format 1, frozen. Every later version must open it whole, so never edit this file.
CREATE TABLE format (version INTEGER NOT NULL);
INSERT INTO format VALUES (1);
CREATE TABLE revisions (part TEXT NOT NULL, revision TEXT NOT NULL);
INSERT INTO revisions VALUES ('settings', 'a'), ('attributes', 'b'), ('sentences', 'c'), ('codebook', 'd'),
    ('coders', 'e'), ('readings', 'f'), ('adjudications', 'g');
CREATE TABLE settings (json TEXT NOT NULL);
INSERT INTO settings VALUES ('{"language": "ja", "simulated": true, "credit": "Written for this test.", "frozen": false, "left_out_rounds": ["pilot"], "reliability_threshold": 0.8, "f1_bar": 0.6, "mapping": "{}"}');
CREATE TABLE sentences (number BIGINT, document TEXT, name TEXT, text TEXT, random BOOLEAN);
INSERT INTO sentences VALUES (0, 'ed-01', '1', '安全が第一だ。', true), (1, 'ed-01', '2', '=1+1', true), (2, '', 'tweet', '', false);
CREATE TABLE attributes (number BIGINT, name TEXT, sentence BIGINT, value TEXT);
INSERT INTO attributes VALUES (0, 'year', 0, '2011'), (1, 'year', 1, '2011'), (2, 'year', 2, '');
CREATE TABLE codebook (number BIGINT, code TEXT, variable TEXT, kind TEXT, definition TEXT, difficulty TEXT, first_round TEXT, last_round TEXT);
INSERT INTO codebook VALUES (0, 'Safety', 'codes', 'any', 'Freedom from danger.', 'easy', '', ''),
    (1, 'Cost; benefit', 'codes', 'any', '', '', '2', '10'),
    (2, 'low', 'tone', 'ordered', '', '', '', ''), (3, 'high', 'tone', 'ordered', '', '', '', '');
CREATE TABLE coders (number BIGINT, coder TEXT, kind TEXT, left_out BOOLEAN);
INSERT INTO coders VALUES (0, 'A', 'human', false), (1, 'B', 'human', false), (2, 'model', 'machine', true);
CREATE TABLE readings (number BIGINT, sentence BIGINT, variable TEXT, round TEXT, coder TEXT, codes TEXT, note TEXT);
INSERT INTO readings VALUES (0, 0, 'codes', '2', 'A', 'Safety;"Cost; benefit"', 'unsure'), (1, 0, 'codes', '2', 'B', '', ''),
    (2, 0, 'tone', '2', 'A', 'high', ''), (3, 1, 'codes', 'pilot', 'A', '', ''), (4, 2, 'codes', '', 'model', 'Safety', '');
CREATE TABLE adjudications (number BIGINT, sentence BIGINT, variable TEXT, round TEXT, decides TEXT, codes TEXT, note TEXT, time TEXT, retracts BIGINT);
INSERT INTO adjudications VALUES (0, 0, 'codes', '2', '', 'Safety', 'talked', '2027-01-02T10:00:00Z', -1),
    (1, 0, 'codes', '2', 'Safety', '', '', '2027-01-02T10:01:00Z', -1), (2, 0, 'codes', '', '', '', '', '2027-01-02T10:02:00Z', 1);
-- The study as it was before its last import, which undo returns to.
CREATE SCHEMA before_import;
CREATE TABLE before_import.imported AS SELECT 3 AS adjudications;
CREATE TABLE before_import.settings AS FROM main.settings;
CREATE TABLE before_import.sentences AS FROM main.sentences;
CREATE TABLE before_import.attributes AS FROM main.attributes;
CREATE TABLE before_import.codebook AS FROM main.codebook;
CREATE TABLE before_import.coders AS FROM main.coders;
CREATE TABLE before_import.readings AS FROM main.readings WHERE number < 4;
CREATE TABLE before_import.adjudications AS FROM main.adjudications;
