-- Processes of the last release may still be running. Taking every lock at once, or none, cannot deadlock with them.
DO $$
BEGIN
	LOOP
		BEGIN
			SET LOCAL lock_timeout = '500ms';
			PERFORM pg_advisory_xact_lock(7302, 0);
			LOCK proc_state, proc_attempt, req_track, msg_event, unmapped_field, alert_cause, alert, alert_mute, operator_action;
			EXIT;
		EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
			PERFORM pg_sleep(0.1);
		END;
	END LOOP;
	SET LOCAL lock_timeout = 0;
END $$;
--> statement-breakpoint
ALTER TABLE "req_track" ADD COLUMN "detail_words" jsonb;--> statement-breakpoint
ALTER TABLE "msg_event" ADD COLUMN "error_words" jsonb;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "detail_words" jsonb;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "refusal_words" jsonb;--> statement-breakpoint
ALTER TABLE "alert_cause" ADD COLUMN "detail_words" jsonb;--> statement-breakpoint
ALTER TABLE "alert_mute" ADD COLUMN "actor_words" jsonb;--> statement-breakpoint
ALTER TABLE "operator_action" ADD COLUMN "actor_words" jsonb;--> statement-breakpoint
ALTER TABLE "operator_action" ADD COLUMN "detail_words" jsonb;--> statement-breakpoint
ALTER TABLE "unmapped_field" ADD COLUMN "sample_words" jsonb;--> statement-breakpoint
ALTER TABLE "proc_attempt" ADD COLUMN "error_words" jsonb;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "detail_words" jsonb;