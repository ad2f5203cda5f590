ALTER TABLE "alert" ADD COLUMN "causes" jsonb;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "gains" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "gains_sent" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "announced_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "first_refused_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "last_refused_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "alert" ADD COLUMN "refusal" text;--> statement-breakpoint
ALTER TABLE "alert_cause" ADD COLUMN "arose_at" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
-- The last release took a chat robot's refusal for a delivery, and kept quiet about new causes. So what is open is announced once more.
UPDATE "alert" SET "onset_sent" = false WHERE "resolved_at" IS NULL;
