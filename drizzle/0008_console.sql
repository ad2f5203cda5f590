CREATE TABLE "alert_mute" (
	"kind" text PRIMARY KEY NOT NULL,
	"until" timestamp (3) with time zone NOT NULL,
	"reason" text NOT NULL,
	"actor" text NOT NULL
);
--> statement-breakpoint
DROP INDEX "proc_state_refused";--> statement-breakpoint
ALTER TABLE "flight_trail" ADD COLUMN "changed_at" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "is_own" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "arrived_at" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_text" ADD COLUMN "mentions" text[];--> statement-breakpoint
-- A replay used to overwrite the time of arrival. For those rows, the mailbox's own time is the best that is left.
UPDATE "proc_state" SET "arrived_at" = CASE WHEN "replays" > 0 THEN coalesce("received_at", "waiting_since") ELSE "waiting_since" END;--> statement-breakpoint
UPDATE "flight_trail" t SET "changed_at" = coalesce(p."finished_at", p."waiting_since") FROM "proc_state" p WHERE p."seq" = t."seq";--> statement-breakpoint
CREATE INDEX "proc_state_not_applied" ON "proc_state" USING btree ("state","seq") WHERE "proc_state"."state" in ('dead', 'skipped', 'unchanged');--> statement-breakpoint
CREATE INDEX "proc_state_by_type" ON "proc_state" USING btree ("type","seq") WHERE "proc_state"."type" <> 'FLOP';--> statement-breakpoint
CREATE INDEX "proc_state_by_subtype" ON "proc_state" USING btree ("subtype","seq");--> statement-breakpoint
CREATE INDEX "proc_state_by_arrival" ON "proc_state" USING btree ("arrived_at","seq");--> statement-breakpoint
CREATE INDEX "proc_state_by_number" ON "proc_state" USING btree (reverse("flight_number") text_pattern_ops) WHERE "proc_state"."flight_number" is not null;