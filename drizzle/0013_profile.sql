CREATE TABLE "site_profile" (
	"number" integer PRIMARY KEY NOT NULL,
	"id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"text" text NOT NULL,
	"terms" json NOT NULL,
	"changed_in" json NOT NULL,
	"set_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "flight_airbridge" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_carousel" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_chock" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_chute" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_counter" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_delay" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_door" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_gate" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_push" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_route_point" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_schd" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_schd" ADD COLUMN "first_profile" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "flight_service" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_stand" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_tombstone" ADD COLUMN "first_profile" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "flight_tractor" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "flight_vip" ADD COLUMN "declared" json;--> statement-breakpoint
ALTER TABLE "unmapped_field" ADD COLUMN "form" json;--> statement-breakpoint
ALTER TABLE "proc_state" ADD COLUMN "profile" integer DEFAULT 0 NOT NULL;