CREATE TABLE "access_token" (
	"digest" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"scopes" text[] NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"used_at" timestamp (3) with time zone,
	"used_from" text
);
--> statement-breakpoint
CREATE TABLE "account" (
	"name" text PRIMARY KEY NOT NULL,
	"role" text NOT NULL,
	"password" jsonb NOT NULL,
	"totp_secret" text,
	"totp_step" bigint,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"signed_in_at" timestamp (3) with time zone,
	"signed_in_from" text
);
--> statement-breakpoint
CREATE TABLE "account_session" (
	"digest" text PRIMARY KEY NOT NULL,
	"account" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "ended_session" (
	"digest" text PRIMARY KEY NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sign_in_failure" (
	"subject" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL,
	"at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "operator_action" ADD COLUMN "actor_name" text;--> statement-breakpoint
ALTER TABLE "operator_action" ADD COLUMN "awaits_log" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "account_session" ADD CONSTRAINT "account_session_account_account_name_fk" FOREIGN KEY ("account") REFERENCES "public"."account"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "access_token_in_any_case" ON "access_token" USING btree (lower("name"));--> statement-breakpoint
CREATE UNIQUE INDEX "account_in_any_case" ON "account" USING btree (lower("name"));--> statement-breakpoint
CREATE INDEX "operator_action_by_name" ON "operator_action" USING btree (lower("actor_name"),"id");--> statement-breakpoint
CREATE INDEX "operator_action_by_action" ON "operator_action" USING btree ("action","id");--> statement-breakpoint
CREATE INDEX "operator_action_by_time" ON "operator_action" USING btree ("at");--> statement-breakpoint
CREATE INDEX "operator_action_awaiting_log" ON "operator_action" USING btree ("id") WHERE "operator_action"."awaits_log";