-- Processes of the last release may still be running. Taking every lock at once, or none, cannot deadlock with them.
DO $$
BEGIN
	LOOP
		BEGIN
			SET LOCAL lock_timeout = '500ms';
			PERFORM pg_advisory_xact_lock(7302, 0);
			LOCK mailbox_cursor, proc_state, proc_text, proc_attempt, flight_trail, flight_tombstone, schd_snap_log,
				projection_due, schd_due, msg_event, pipeline_lock;
			EXIT;
		EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
			PERFORM pg_sleep(0.1);
		END;
	END LOOP;
	SET LOCAL lock_timeout = 0;
END $$;
--> statement-breakpoint
CREATE TABLE "own_post" (
	"checksum" bigint PRIMARY KEY NOT NULL,
	"unread" integer NOT NULL,
	"posted_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
DROP INDEX "flight_trail_by_flight";--> statement-breakpoint
ALTER TABLE "mailbox_cursor" ADD COLUMN "as_of" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "msg_event" ADD COLUMN "overtaken_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "pipeline_lock" ADD COLUMN "tries" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_attempt" ADD COLUMN "timed_out_ms" integer;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "replay_asked" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_text" ADD COLUMN "encoding" text DEFAULT 'utf-8' NOT NULL;--> statement-breakpoint
ALTER TABLE "projection_due" ADD COLUMN "first_seq" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX "proc_state_barriers" ON "proc_state" USING btree ("seq") WHERE "proc_state"."state" = 'pending' and "proc_state"."lane" is null;--> statement-breakpoint
CREATE INDEX "proc_state_replay_asked" ON "proc_state" USING btree ("seq") WHERE "proc_state"."replay_asked";--> statement-breakpoint
CREATE INDEX "flight_trail_by_flight" ON "flight_trail" USING btree ("flid","seq");