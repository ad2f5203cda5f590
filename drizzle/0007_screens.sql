CREATE SEQUENCE "public"."screen_sequence" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1;--> statement-breakpoint
CREATE TABLE "screen" (
	"device_no" text PRIMARY KEY NOT NULL,
	"view" json,
	"group_name" text,
	"has_connected" boolean NOT NULL,
	"is_stale" boolean DEFAULT false NOT NULL,
	"is_retired" boolean DEFAULT false NOT NULL,
	"changed_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "screen_command" (
	"command_id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"device_no" text NOT NULL,
	"sequence" bigint NOT NULL,
	"type" text NOT NULL,
	"content_id" uuid NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"is_due" boolean DEFAULT true NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"message" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"sent_at" timestamp (3) with time zone,
	"confirmed_at" timestamp (3) with time zone,
	"until" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "screen_content" (
	"id" uuid PRIMARY KEY NOT NULL,
	"body" json NOT NULL,
	"versions" json NOT NULL,
	"flids" text[] NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "screen_error" (
	"device_no" text NOT NULL,
	"code" text NOT NULL,
	"message" text,
	"count" bigint NOT NULL,
	"last_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "screen_error_device_no_code_pk" PRIMARY KEY("device_no","code")
);
--> statement-breakpoint
ALTER TABLE "screen_command" ADD CONSTRAINT "screen_command_device_no_screen_device_no_fk" FOREIGN KEY ("device_no") REFERENCES "public"."screen"("device_no") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "screen_command" ADD CONSTRAINT "screen_command_content_id_screen_content_id_fk" FOREIGN KEY ("content_id") REFERENCES "public"."screen_content"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "screen_error" ADD CONSTRAINT "screen_error_device_no_screen_device_no_fk" FOREIGN KEY ("device_no") REFERENCES "public"."screen"("device_no") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "screen_command_by_screen" ON "screen_command" USING btree ("device_no","type","sequence");--> statement-breakpoint
CREATE INDEX "screen_command_open" ON "screen_command" USING btree ("device_no") WHERE "screen_command"."state" in ('pending', 'sent');--> statement-breakpoint
CREATE INDEX "screen_command_by_content" ON "screen_command" USING btree ("content_id");--> statement-breakpoint
CREATE INDEX "screen_content_by_flight" ON "screen_content" USING gin ("flids");--> statement-breakpoint
CREATE INDEX "screen_content_by_time" ON "screen_content" USING btree ("created_at");