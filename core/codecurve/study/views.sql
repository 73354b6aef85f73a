-- A study as it stands, for R, Python or the DuckDB shell. docs/sql.md describes the views outside `record`.
-- They restate the rules of answers.py and labels.py, and a property test holds the two together.
-- DuckDB plans a view afresh each time that it is named, so one that is needed twice is named once, under WITH.

CREATE VIEW history AS
SELECT change, arg_min(time, step) AS time, arg_min(what, step) AS what, arg_min(kind, step) AS kind,
       NOT arg_max(stands, step) AS taken_back
FROM record.log GROUP BY change;

CREATE VIEW record.standing_readings AS FROM record.readings WHERE change IN (FROM record.standing);

CREATE VIEW record.standing_decisions AS
SELECT DISTINCT * EXCLUDE (change) FROM record.decisions WHERE change IN (FROM record.standing);

-- Rounds sort naturally, 2 before 10, by this key.
CREATE VIEW record.rounds AS
SELECT round, regexp_replace(regexp_replace(lower(round), '(\d+)', chr(1) || repeat('0', 18) || '\1', 'g'),
                             '0*(\d{18})', '\1', 'g') AS rank
FROM (SELECT round FROM record.readings UNION SELECT round FROM record.decisions
      UNION SELECT first_round FROM record.codes UNION SELECT last_round FROM record.codes);

CREATE VIEW sentences AS
SELECT s.sentence AS sentence_id, s.document, s.name AS sentence, coalesce(m.text, s.text) AS text
FROM record.sentences s
LEFT JOIN (SELECT sentence, arg_max(text, change) AS text FROM record.mentions
           WHERE change IN (FROM record.standing) AND text <> '' GROUP BY sentence) m USING (sentence)
WHERE s.change IN (FROM record.standing) OR s.sentence IN (
    SELECT sentence FROM (
        SELECT change, sentence FROM record.mentions UNION ALL SELECT change, sentence FROM record.random_marks
        UNION ALL SELECT change, sentence FROM record.attribute_values
        UNION ALL SELECT change, sentence FROM record.readings UNION ALL SELECT change, sentence FROM record.decisions
        UNION ALL SELECT change, sentence FROM record.assignments)
    WHERE change IN (FROM record.standing));

CREATE VIEW attributes AS
SELECT v.sentence AS sentence_id, a.name AS attribute, a.type, arg_max(v.value, v.change) AS value
FROM record.attribute_values v JOIN record.current_attributes a USING (attribute)
WHERE v.change IN (FROM record.standing) GROUP BY ALL;

-- What each coder and each code counts as, after any merges.
CREATE VIEW record.coder_roots AS
WITH RECURSIVE chain(coder, root) AS (
    SELECT coder, coder FROM record.current_coders WHERE merged_into = -1
    UNION SELECT c.coder, chain.root FROM record.current_coders c JOIN chain ON c.merged_into = chain.coder)
SELECT chain.coder, c.name, c.kind, c.left_out FROM chain JOIN record.current_coders c ON c.coder = chain.root;

CREATE VIEW record.code_roots AS
WITH RECURSIVE chain(code, root) AS (
    SELECT code, code FROM record.current_codes WHERE merged_into = -1
    UNION SELECT c.code, chain.root FROM record.current_codes c JOIN chain ON c.merged_into = chain.code)
FROM chain;

CREATE VIEW coders AS
SELECT DISTINCT r.name AS coder, r.kind, r.left_out
FROM record.coder_roots r JOIN record.current_coders c USING (coder)
WHERE c.stands OR coder IN (SELECT coder FROM record.standing_readings
                            UNION SELECT coder FROM record.assignments WHERE change IN (FROM record.standing));

CREATE VIEW record.present_codes AS
WITH RECURSIVE roots AS (FROM record.code_roots), codes AS (FROM record.current_codes), used AS (
    SELECT question, answer FROM record.standing_readings UNION SELECT question, answer FROM record.standing_decisions
), asked AS (
    SELECT unnest(codes) AS code, whole FROM record.questions WHERE question IN (SELECT question FROM used)
), present(code) AS (
    SELECT root FROM codes JOIN roots USING (code)
    WHERE NOT removed AND (stands OR code IN (SELECT code FROM asked)
                           OR code IN (SELECT code FROM record.definitions WHERE change IN (FROM record.standing)))
       OR code IN (SELECT code FROM asked WHERE NOT whole)
       OR code IN (SELECT unnest(codes) FROM record.answers WHERE answer IN (SELECT answer FROM used))
    UNION SELECT r.root FROM present JOIN codes USING (code)
    JOIN record.current_variables v USING (variable) JOIN roots r ON r.code = v.within)
SELECT c.code, c.name, v.name AS variable, v.kind, r.root AS parent, c.position, c.difficulty, c.first_round, c.last_round
FROM present JOIN codes c USING (code) JOIN record.current_variables v USING (variable)
LEFT JOIN roots r ON r.code = v.within;

CREATE VIEW codebook AS
WITH codes AS (FROM record.present_codes)
SELECT c.name AS code, c.variable, c.kind, coalesce(d.definition, '') AS definition, c.difficulty, c.first_round,
       c.last_round, coalesce(p.name, '') AS "within", coalesce(d.examples, '') AS examples,
       coalesce(d.exclusions, '') AS exclusions
FROM codes c LEFT JOIN codes p ON p.code = c.parent
LEFT JOIN (SELECT code, arg_max(COLUMNS('definition|examples|exclusions'), change) FROM record.definitions
           WHERE change IN (FROM record.standing) GROUP BY code) d ON d.code = c.code
ORDER BY c.position, c.code;

-- The codes that an answer to each question judges, if it is older than the change `until`.
CREATE VIEW record.judged AS
SELECT question, unnest(codes) AS code, 2147483647 AS until FROM record.questions
UNION SELECT question, code, 2147483647 FROM (SELECT question, unnest(absorbed) AS code FROM record.questions)
      WHERE code IN (SELECT code FROM record.code_roots WHERE code <> root)
UNION SELECT question, code, change FROM record.looked_for WHERE change IN (FROM record.standing);

CREATE VIEW record.ancestors AS
WITH RECURSIVE staged AS (SELECT code, parent FROM record.present_codes WHERE parent IS NOT NULL),
line(code, ancestor) AS (FROM staged UNION SELECT line.code, c.parent FROM line JOIN staged c ON c.code = line.ancestor)
FROM line;

-- A row per code that a reading or a decision judged. For a decision, `decision` is its id and `coder` is empty.
CREATE VIEW record.labelled AS
WITH rounds AS (FROM record.rounds), said AS (
    SELECT sentence, c.name AS coder, round, -1 AS decision, question, answer, note, '' AS time, since, change
    FROM record.standing_readings JOIN record.coder_roots c USING (coder)
    UNION ALL SELECT sentence, '', round, decision, question, answer, note, time, since, 0 FROM record.standing_decisions
), latest AS (
    SELECT sentence, coder, round, decision, code, max(time) AS time, max(since) AS since,
           arg_max(note, since::BIGINT << 32 | change) AS note,
           arg_max(list_contains(a.codes, code), since::BIGINT << 32 | change) AS applies
    FROM said JOIN record.judged USING (question) JOIN (SELECT answer, codes FROM record.answers) a USING (answer)
    ANTI JOIN (SELECT decision, code FROM record.reopenings WHERE change IN (FROM record.standing)) USING (decision, code)
    WHERE since < until GROUP BY ALL
), merged AS (
    SELECT sentence, coder, round, decision, root AS code, max(time) AS time, max(since) AS since, max(note) AS note,
           max(applies::INTEGER) AS label
    FROM latest JOIN record.code_roots USING (code) GROUP BY ALL
), categorised AS (
    SELECT merged.*, c.name, c.variable, c.kind, c.first_round, c.last_round FROM merged JOIN record.present_codes c USING (code)
    QUALIFY c.kind = 'any' OR max(label) OVER (PARTITION BY sentence, coder, round, decision, c.variable) = 1)
SELECT l.* EXCLUDE (first_round, last_round), r.rank
FROM categorised l JOIN rounds r USING (round)
JOIN rounds opens ON opens.round = l.first_round JOIN rounds closes ON closes.round = l.last_round
WHERE r.rank >= opens.rank AND (l.last_round = '' OR r.rank <= closes.rank);

CREATE VIEW read_by AS
SELECT DISTINCT sentence AS sentence_id, c.name AS coder, c.kind AS coder_kind, round
FROM record.standing_readings JOIN record.coder_roots c USING (coder)
UNION SELECT sentence, 'adjudicated', 'agreed label', round FROM record.standing_decisions;

CREATE VIEW record.left_out_rounds AS
SELECT unnest(arg_max(items, change)) AS round FROM record.settings
WHERE setting = 'left_out_rounds' AND change IN (FROM record.standing);

-- Where a coder said no to a code, those within it are not applicable in that round, and have a null label.
-- `in_scope` marks the readings that analyses use unless they are asked for others.
CREATE VIEW record.stated AS
WITH labelled AS (FROM record.labelled), outside AS (
    SELECT DISTINCT sentence, coder, round, rank, decision, a.code
    FROM labelled l JOIN record.ancestors a ON a.ancestor = l.code WHERE label = 0 AND decision = -1)
SELECT *, decision = -1 AND round NOT IN (FROM record.left_out_rounds)
          AND coder IN (SELECT name FROM record.coder_roots WHERE kind = 'human' AND NOT left_out) AS in_scope
FROM (FROM labelled ANTI JOIN outside USING (sentence, coder, round, decision, code) UNION ALL BY NAME FROM outside);

CREATE VIEW readings AS
SELECT sentence AS sentence_id, coder, round, variable, name AS code, label, note
FROM record.stated WHERE decision = -1 AND label IS NOT NULL;

CREATE VIEW decisions AS
SELECT sentence AS sentence_id, decision, round, variable, name AS code, label, note, time AS decided_at
FROM record.labelled WHERE decision >= 0;

CREATE VIEW record.latest AS
WITH last AS (
    SELECT sentence, coder, code, max(name) AS name, max(variable) AS variable, arg_max(round, rank) AS round,
           arg_max_null(label, rank) AS label
    FROM record.stated WHERE in_scope GROUP BY ALL
), said_no AS (
    SELECT sentence, coder, a.code FROM last JOIN record.ancestors a ON a.ancestor = last.code WHERE label = 0)
FROM last ANTI JOIN said_no USING (sentence, coder, code) WHERE label IS NOT NULL;

CREATE VIEW labels AS SELECT sentence AS sentence_id, coder, round, variable, name AS code, label FROM record.latest;

-- The last decision on each code, unless a later reading contradicts it.
CREATE VIEW record.adjudicated AS
WITH stated AS (FROM record.stated), humans AS (
    SELECT sentence, round, rank, since, left_out FROM record.standing_readings
    JOIN record.coder_roots USING (coder) JOIN record.rounds USING (round) WHERE kind = 'human'
), implied AS (
    SELECT decision, arg_max(h.round, h.rank) AS round, max(h.rank) AS rank
    FROM record.standing_decisions d
    JOIN (SELECT *, min(since) OVER (PARTITION BY sentence) AS earliest FROM humans) h USING (sentence)
    WHERE d.round = '' AND h.since <= greatest(d.since, h.earliest) GROUP BY decision
), last AS (
    SELECT d.sentence, d.code, d.variable, d.kind, d.label, d.time, d.since, d.decision, coalesce(i.rank, d.rank) AS rank
    FROM stated d LEFT JOIN implied i USING (decision)
    WHERE d.decision >= 0 AND coalesce(i.round, d.round) NOT IN (FROM record.left_out_rounds)
      AND (i.decision IS NULL OR d.sentence IN (
          SELECT sentence FROM humans WHERE NOT left_out AND round NOT IN (FROM record.left_out_rounds)))
    QUALIFY row_number() OVER (PARTITION BY d.sentence, d.code ORDER BY coalesce(i.rank, d.rank) DESC, d.decision DESC) = 1
), contradicted AS (
    SELECT DISTINCT d.decision, d.variable, CASE WHEN d.kind = 'any' THEN d.code ELSE -1 END AS code
    FROM last d JOIN stated r USING (sentence, code)
    WHERE r.in_scope AND r.label <> d.label
      AND (r.rank > d.rank OR r.rank = d.rank AND d.time <> '' AND r.since > d.since))
SELECT d.sentence, d.code, d.label FROM last d
ANTI JOIN contradicted c ON (c.decision, c.variable) = (d.decision, d.variable) AND c.code IN (-1, d.code);

CREATE VIEW reference_labels AS
WITH codes AS (FROM record.present_codes), counted AS (
    SELECT sentence, code, count(*) AS readers, sum(label)::BIGINT AS yes FROM record.latest GROUP BY ALL
), voted AS (
    SELECT sentence, code, readers, yes, CASE
        WHEN c.kind = 'any' THEN CASE WHEN 2 * yes <> readers THEN (2 * yes > readers)::INTEGER END
        WHEN yes = 0 OR yes < max(yes) OVER variable THEN 0
        WHEN count(*) OVER (PARTITION BY sentence, c.variable, yes) = 1 THEN 1 END AS label
    FROM counted JOIN codes c USING (code) WINDOW variable AS (PARTITION BY sentence, c.variable)
), own AS (
    SELECT sentence, code, coalesce(readers, 0) AS readers, coalesce(yes, 0) AS yes,
           coalesce(a.label, v.label) AS label,
           CASE WHEN a.label IS NOT NULL THEN 'adjudicated' WHEN v.label IS NULL THEN 'tie'
                WHEN readers = 1 THEN 'one coder' WHEN yes IN (0, readers) THEN 'unanimous' ELSE 'majority' END AS source
    FROM voted v FULL JOIN record.adjudicated a USING (sentence, code)
), above AS (
    SELECT sentence, a.code, bool_or(label = 0) AS is_no, bool_or(label IS NULL) AS is_tied
    FROM own JOIN record.ancestors a ON a.ancestor = own.code GROUP BY ALL)
SELECT sentence AS sentence_id, c.variable, c.name AS code,
       CASE WHEN is_no THEN 0 WHEN is_tied AND label = 1 THEN NULL ELSE label END AS label,
       CASE WHEN is_no THEN 'not applicable' WHEN is_tied AND label = 1 THEN 'tie' ELSE source END AS source,
       coalesce(readers, 0) AS readers, coalesce(yes, 0) AS yes
FROM own FULL JOIN above USING (sentence, code) JOIN codes c USING (code)
WHERE source IS NOT NULL OR is_no;

CREATE VIEW assignments AS
SELECT batch, b.chosen, b.unit, b.round, b.withdrawn, a.sentence AS sentence_id, c.name AS coder, a.place, a.probability
FROM record.assignments a JOIN record.current_batches b USING (batch) LEFT JOIN record.coder_roots c USING (coder)
WHERE a.change IN (FROM record.standing);
