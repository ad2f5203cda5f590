DROP INDEX "flight_schd_codeshares";--> statement-breakpoint
ALTER TABLE "flight_schd" ADD COLUMN "created_at" timestamp (3) with time zone;--> statement-breakpoint
CREATE INDEX "flight_schd_live" ON "flight_schd" USING btree (sodt) WHERE "flight_schd"."removed_reason" is null;--> statement-breakpoint
CREATE INDEX "flight_schd_live_codeshares" ON "flight_schd" USING btree ((case when removed_reason is null then maid end)) WHERE (case when removed_reason is null then maid end) is not null;--> statement-breakpoint
CREATE INDEX "flight_schd_removed" ON "flight_schd" USING btree ("updated_at","created_at") WHERE "flight_schd"."removed_reason" is not null;--> statement-breakpoint
CREATE INDEX "flight_schd_by_number" ON "flight_schd" USING btree (left(regexp_replace(upper(flno), '^([A-Z]{3}|[A-Z][A-Z0-9]|[0-9][A-Z])?[ -]*0*(?=[0-9]+[A-Z]?$)', ''), 32),sodt);