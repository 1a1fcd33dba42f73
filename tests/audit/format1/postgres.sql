-- The tables as commit bf570fc makes them.
CREATE TYPE stored_event_text AS
    (originator_id text, originator_version bigint, topic text, state bytea);
CREATE TABLE snapshots (
    originator_id text, originator_version bigint, topic text, state bytea,
    PRIMARY KEY (originator_id, originator_version));
CREATE TABLE entries (
    originator_id text, originator_version bigint, topic text, state bytea,
    previous bigint GENERATED ALWAYS AS (nullif(originator_version - 1, 0)) STORED,
    PRIMARY KEY (originator_id, originator_version),
    FOREIGN KEY (originator_id, previous) REFERENCES entries);
CREATE INDEX ON entries (originator_id) WHERE originator_version = 1;
