CREATE TABLE "change_log" (
	"position" bigint PRIMARY KEY NOT NULL,
	"committed_at" timestamp (3) with time zone DEFAULT clock_timestamp() NOT NULL,
	"first_seq" bigint,
	"flights" json NOT NULL,
	"documents" bytea NOT NULL,
	"events" json NOT NULL,
	"payloads" bytea NOT NULL,
	"messages" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "log_cursor" (
	"name" text PRIMARY KEY NOT NULL,
	"position" bigint NOT NULL,
	"epoch" uuid
);
--> statement-breakpoint
CREATE TABLE "msg_receipt" (
	"sent_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"keys" text[] NOT NULL,
	"events" json NOT NULL
);
--> statement-breakpoint
-- Entries are written once and soon deleted, so compressing them would cost more than it saves.
ALTER TABLE "change_log"
	ALTER "flights" SET STORAGE EXTERNAL, ALTER "documents" SET STORAGE EXTERNAL, ALTER "events" SET STORAGE EXTERNAL,
	ALTER "payloads" SET STORAGE EXTERNAL, ALTER "messages" SET STORAGE EXTERNAL;
--> statement-breakpoint
-- Unfinished work becomes the first entries of the log: flights, then events, then rows to write back. The flights need
-- no documents. No cursor has an epoch yet, so Redis is built afresh, and their version 0 overwrites nothing there.
-- Refused events are simply tried again.
INSERT INTO "change_log"
SELECT row_number() OVER (ORDER BY step, page), committed_at, first_seq, flights, '', events, convert_to(payloads, 'UTF8'), messages
FROM (
	SELECT 1 AS step, page, min(created_at) AS committed_at, 0::bigint AS first_seq,
		json_agg(json_build_object('key', flid, 'version', 0)) AS flights,
		'[]'::json AS events, '' AS payloads, '[]'::json AS messages
	FROM (
		SELECT flid, min(created_at) AS created_at, row_number() OVER (ORDER BY flid) / 1000 AS page
		FROM (SELECT flids, created_at FROM projection_due UNION ALL SELECT flids, created_at FROM schd_due) AS commits,
			unnest(flids) AS flid
		GROUP BY flid
	) AS flights GROUP BY page
	UNION ALL
	SELECT 2, page, min(created_at), min(seq), '[]',
		json_agg(json_build_object('key', key, 'eventId', event_id, 'seq', seq, 'change', change, 'version', version) ORDER BY id),
		string_agg(payload || chr(10), '' ORDER BY id), '[]'
	FROM (
		SELECT *, sum(octet_length(payload) + 300) OVER (ORDER BY id) / 500000 AS page
		FROM msg_event WHERE sent_at IS NULL AND overtaken_at IS NULL
	) AS events GROUP BY page
	UNION ALL
	SELECT 3, page, min(finished_at), min(seq), '[]', '[]', '',
		json_agg(json_build_object('key', seq::text, 'seq', seq, 'mailboxId', mailbox_id, 'digest', digest) ORDER BY seq)
	FROM (
		SELECT *, row_number() OVER (ORDER BY seq) / 1000 AS page
		FROM proc_state WHERE state <> 'pending' AND written_back_at IS NULL
	) AS messages GROUP BY page
) AS entries;
--> statement-breakpoint
INSERT INTO "log_cursor" ("name", "position")
VALUES ('end', (SELECT count(*) FROM change_log)), ('projection', 0), ('writeBack', 0), ('msg', 0), ('schd', 0);
--> statement-breakpoint
INSERT INTO "msg_receipt"
SELECT sent_at, array_agg(DISTINCT key), json_agg(json_build_object(
	'key', key, 'eventId', event_id, 'seq', seq, 'change', change, 'version', version,
	'committedAt', (extract(epoch FROM created_at) * 1000)::bigint))
FROM msg_event WHERE sent_at IS NOT NULL GROUP BY sent_at;
--> statement-breakpoint
CREATE INDEX "msg_receipt_by_key" ON "msg_receipt" USING gin ("keys");--> statement-breakpoint
CREATE INDEX "msg_receipt_by_time" ON "msg_receipt" USING btree ("sent_at");--> statement-breakpoint
DROP TABLE "projection_due", "schd_due", "msg_event";--> statement-breakpoint
CREATE TABLE "msg_event" (
	"output" text NOT NULL,
	"position" bigint NOT NULL,
	"index" integer NOT NULL,
	"key" text NOT NULL,
	"seq" bigint,
	"item" json NOT NULL,
	"body" bytea NOT NULL,
	"committed_at" timestamp (3) with time zone NOT NULL,
	"error" text NOT NULL,
	"refused_at" timestamp (3) with time zone,
	"overtaken_at" timestamp (3) with time zone,
	CONSTRAINT "msg_event_output_position_index_pk" PRIMARY KEY("output","position","index")
);
--> statement-breakpoint
CREATE INDEX "msg_event_by_key" ON "msg_event" USING btree ("key");--> statement-breakpoint
DROP INDEX "proc_state_unmarked";--> statement-breakpoint
-- With room on its page, marking a row as written back touches no index.
ALTER TABLE "proc_state" SET (fillfactor = 50);--> statement-breakpoint
-- The first default fills the existing rows without rewriting the table.
ALTER TABLE "proc_state" ADD COLUMN "has_run" boolean DEFAULT true NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_state" ALTER COLUMN "has_run" SET DEFAULT false;--> statement-breakpoint
UPDATE "proc_state" SET "has_run" = false WHERE "state" = 'pending' AND "commit_id" IS NULL;--> statement-breakpoint
-- Without these two columns, a process of the last release can neither commit a message nor take a lease.
ALTER TABLE "proc_state" DROP COLUMN "commit_id";--> statement-breakpoint
ALTER TABLE "pipeline_lock" RENAME COLUMN "expires_at" TO "held_until";--> statement-breakpoint
DELETE FROM "pipeline_lock" WHERE "name" = 'projection';
