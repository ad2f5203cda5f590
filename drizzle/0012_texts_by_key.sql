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