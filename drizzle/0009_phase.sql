ALTER TABLE "site" ADD COLUMN "phase" text DEFAULT 'new' NOT NULL;--> statement-breakpoint
ALTER TABLE "site" ALTER COLUMN "published_before" DROP DEFAULT;--> statement-breakpoint
ALTER TABLE "site" ALTER COLUMN "published_before" DROP NOT NULL;--> statement-breakpoint
-- Before its first start, a takeover left no trace in SITE unless it replaced another database.
UPDATE "site" SET
  "phase" = CASE
    WHEN NOT EXISTS (SELECT FROM "mailbox_cursor" WHERE "start_id" IS NOT NULL) THEN
      CASE WHEN "is_catching_up" OR EXISTS (SELECT FROM "operator_action" WHERE "action" = 'takeover')
           THEN 'taken_over' ELSE 'new' END
    WHEN "has_published" AND NOT "is_catching_up" THEN 'live'
    WHEN "swap_lacks" IS NULL THEN 'catching_up'
    WHEN "is_swap_confirmed" THEN 'confirmed'
    ELSE 'held'
  END,
  "published_before" = CASE WHEN "has_published" AND "is_catching_up" THEN "published_before" END;--> statement-breakpoint
ALTER TABLE "site" DROP COLUMN "has_published";--> statement-breakpoint
ALTER TABLE "site" DROP COLUMN "is_catching_up";--> statement-breakpoint
ALTER TABLE "site" DROP COLUMN "swap_request_id";--> statement-breakpoint
ALTER TABLE "site" DROP COLUMN "is_swap_confirmed";--> statement-breakpoint
ALTER TABLE "site" RENAME COLUMN "shadow_pruned_seq" TO "last_shadow_seq";--> statement-breakpoint
-- A cause of this alert is now named by its row. One that the ledger has pruned no longer counts as a reset by itself.
UPDATE "alert_cause"
SET "subject" = CASE WHEN EXISTS (
    SELECT FROM "proc_state" WHERE "seq" = substring("alert_cause"."detail" FROM '^row (\d+) ')::bigint + (SELECT max("base") FROM "mailbox_cursor")
  ) THEN '' ELSE 'old row ' END || coalesce(substring("detail" FROM '^row (\d+) '), '0')
WHERE "kind" = 'MAILBOX_ID_REUSED' AND "subject" = '';
