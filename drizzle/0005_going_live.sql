CREATE TABLE "legacy_difference" (
	"tag" text NOT NULL,
	"flid" text NOT NULL,
	"ours" text,
	"legacy" text,
	"mailbox_id" bigint,
	"is_open" boolean DEFAULT true NOT NULL,
	"first_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "legacy_difference_tag_flid_pk" PRIMARY KEY("tag","flid")
);
--> statement-breakpoint
CREATE TABLE "site" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"namespace" text,
	"is_shadow" boolean DEFAULT false NOT NULL,
	"has_published" boolean DEFAULT false NOT NULL,
	"shadow_pruned_seq" bigint DEFAULT 0 NOT NULL,
	"last_compared_at" timestamp (3) with time zone,
	"is_catching_up" boolean DEFAULT false NOT NULL,
	"version_floor" integer DEFAULT 0 NOT NULL,
	"published_before" text[] DEFAULT '{}' NOT NULL,
	"swap_request_id" bigint,
	"swap_lacks" text[],
	"is_swap_confirmed" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
ALTER TABLE "schd_snap_log" ADD COLUMN "is_partial" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "mailbox_cursor" ADD COLUMN "start_id" bigint;--> statement-breakpoint
ALTER TABLE "mailbox_cursor" ADD COLUMN "is_paused" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "was_marked" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "asked_by" text;--> statement-breakpoint
-- A database that has read a message is a running site, and takes the settings of the next process to start on it.
INSERT INTO "site" ("has_published")
SELECT EXISTS (SELECT FROM "proc_state") OR EXISTS (SELECT FROM "mailbox_cursor" WHERE "generation" > 0 OR "pruned_seq" > 0);--> statement-breakpoint
UPDATE "mailbox_cursor" SET "start_id" = 0 FROM "site" WHERE "has_published";--> statement-breakpoint
-- Any other has at most passed over marked rows, and its first start will choose its place.
UPDATE "mailbox_cursor" SET "head" = 0, "floor" = 0, "next_floor" = 0, "horizon" = NULL FROM "site" WHERE NOT "has_published";
