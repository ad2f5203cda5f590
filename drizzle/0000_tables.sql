CREATE SEQUENCE "public"."request_seqn" INCREMENT BY 1 MINVALUE 1 MAXVALUE 999999 START WITH 1 CACHE 1 CYCLE;--> statement-breakpoint
CREATE TABLE "ref_master" (
	"category" text NOT NULL,
	"code" text NOT NULL,
	"fields" jsonb NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "ref_master_category_code_pk" PRIMARY KEY("category","code")
);
--> statement-breakpoint
CREATE TABLE "req_track" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"type" text NOT NULL,
	"subtype" text NOT NULL,
	"state" text DEFAULT 'queued' NOT NULL,
	"in_flight" boolean DEFAULT false NOT NULL,
	"attempt" integer DEFAULT 1 NOT NULL,
	"not_before" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"seqn" integer,
	"xml" text,
	"after_seq" bigint,
	"after_out_id" bigint,
	"deadline" timestamp (3) with time zone,
	"deadline_seq" bigint,
	"write_state" text,
	"detail" text,
	"ended_by_seq" bigint,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "archive_claim" (
	"document_id" text PRIMARY KEY NOT NULL,
	"flid" text NOT NULL,
	"version" integer NOT NULL,
	"tries" integer DEFAULT 1 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "flight_airbridge" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"asno" integer,
	"abdg" text,
	"abop" text,
	"aotm" timestamp,
	"spelling" json,
	CONSTRAINT "flight_airbridge_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_carousel" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"clno" integer,
	"belt" text,
	"bcls" text,
	"pcot" timestamp,
	"pcct" timestamp,
	"fbag" timestamp,
	"lbag" timestamp,
	"btyp" text,
	"spelling" json,
	CONSTRAINT "flight_carousel_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_chock" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"csno" integer,
	"chtm" timestamp,
	"chid" text,
	"chst" text,
	"spelling" json,
	CONSTRAINT "flight_chock_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_chute" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"chno" integer,
	"chut" text,
	"ccls" text,
	"pcbt" timestamp,
	"pcet" timestamp,
	"cbtm" timestamp,
	"cetm" timestamp,
	"ctyp" text,
	"spelling" json,
	CONSTRAINT "flight_chute_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_counter" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"ckno" integer,
	"chkc" text,
	"ccls" text,
	"pcot" timestamp,
	"pcct" timestamp,
	"cotm" timestamp,
	"cctm" timestamp,
	"ctyp" text,
	"spelling" json,
	CONSTRAINT "flight_counter_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_delay" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"code" text,
	"strt" timestamp,
	"dura" text,
	"reason" text,
	"spelling" json,
	CONSTRAINT "flight_delay_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_door" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"poid" text,
	"potm" timestamp,
	"spelling" json,
	CONSTRAINT "flight_door_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_gate" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"gtno" integer,
	"gate" text,
	"pgot" timestamp,
	"pgct" timestamp,
	"gotm" timestamp,
	"gctm" timestamp,
	"gtyp" text,
	"spelling" json,
	CONSTRAINT "flight_gate_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_push" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"pust" text,
	"pshn" text,
	"pstm" timestamp,
	"psid" text,
	"spelling" json,
	CONSTRAINT "flight_push_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_route_point" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"rtno" integer,
	"apcd" text,
	"scat" timestamp,
	"scdt" timestamp,
	"spelling" json,
	CONSTRAINT "flight_route_point_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_schd" (
	"flid" text PRIMARY KEY NOT NULL,
	"alcd" text,
	"flno" text,
	"mvin" text,
	"sodt" timestamp,
	"alsc" text,
	"flty" text,
	"flin" text,
	"acft" text,
	"reno" text,
	"trml" text,
	"stnd" text,
	"runw" text,
	"ftss" text,
	"exsc" text,
	"exsr" text,
	"remc" text,
	"phag" text,
	"fhag" text,
	"mhag" text,
	"taop" text,
	"tafl" text,
	"taid" text,
	"csop" text,
	"csft" text,
	"maid" text,
	"maxp" integer,
	"paxc" integer,
	"vipp" integer,
	"vipr" integer,
	"lbno" integer,
	"lbwt" numeric,
	"estt" timestamp,
	"actt" timestamp,
	"iest" timestamp,
	"cncl" timestamp,
	"botm" timestamp,
	"lacl" timestamp,
	"fint" timestamp,
	"appt" timestamp,
	"egsr" timestamp,
	"egst" timestamp,
	"eobt" timestamp,
	"tobt" timestamp,
	"cobt" timestamp,
	"ctot" timestamp,
	"pedt" timestamp,
	"padt" timestamp,
	"neat" timestamp,
	"naat" timestamp,
	"fdiv_ddes" text,
	"fdiv_ddir" text,
	"fdiv_reason" text,
	"fret_reid" text,
	"fret_reason" text,
	"flab_ares" text,
	"flab_reason" text,
	"spelling" json,
	"version" integer NOT NULL,
	"operating_day" date,
	"provisional" boolean NOT NULL,
	"removed_reason" text,
	"updated_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "flight_service" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"srtc" text,
	"srqt" text,
	"srst" timestamp,
	"sret" timestamp,
	"srpr" text,
	"sanr" text,
	"sarr" text,
	"spelling" json,
	CONSTRAINT "flight_service_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_stand" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"psno" integer,
	"psst" text,
	"stst" timestamp,
	"stet" timestamp,
	"spelling" json,
	CONSTRAINT "flight_stand_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_tombstone" (
	"flid" text PRIMARY KEY NOT NULL,
	"version" integer NOT NULL,
	"operating_day" date,
	"fingerprint" text NOT NULL,
	"seq" bigint NOT NULL,
	"removed_reason" text
);
--> statement-breakpoint
CREATE TABLE "flight_tractor" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"trst" text,
	"trtm" timestamp,
	"spelling" json,
	CONSTRAINT "flight_tractor_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "flight_trail" (
	"seq" bigint NOT NULL,
	"flid" text NOT NULL,
	"changes" json,
	"version" integer,
	CONSTRAINT "flight_trail_seq_flid_pk" PRIMARY KEY("seq","flid")
);
--> statement-breakpoint
CREATE TABLE "flight_vip" (
	"flid" text NOT NULL,
	"list" text NOT NULL,
	"position" integer NOT NULL,
	"vpcd" text,
	"vfes" text,
	"vipt" json,
	"spelling" json,
	CONSTRAINT "flight_vip_flid_list_position_pk" PRIMARY KEY("flid","list","position")
);
--> statement-breakpoint
CREATE TABLE "schd_snap_log" (
	"seq" bigint PRIMARY KEY NOT NULL,
	"flights" integer NOT NULL,
	"created" integer NOT NULL,
	"changed" integer NOT NULL,
	"removed" integer NOT NULL,
	"applied_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "alert" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"detail" text NOT NULL,
	"opened_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"resolved_at" timestamp (3) with time zone,
	"onset_sent" boolean DEFAULT false NOT NULL,
	"recovery_sent" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "alert_cause" (
	"kind" text NOT NULL,
	"subject" text NOT NULL,
	"detail" text NOT NULL,
	"cleared" boolean NOT NULL,
	"raised_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "alert_cause_kind_subject_pk" PRIMARY KEY("kind","subject")
);
--> statement-breakpoint
CREATE TABLE "counter" (
	"name" text NOT NULL,
	"label" text NOT NULL,
	"value" double precision NOT NULL,
	CONSTRAINT "counter_name_label_pk" PRIMARY KEY("name","label")
);
--> statement-breakpoint
CREATE TABLE "operator_action" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"detail" text NOT NULL,
	"at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "throughput" (
	"at" timestamp (3) with time zone PRIMARY KEY NOT NULL,
	"messages" integer NOT NULL,
	"delay_sum" double precision NOT NULL
);
--> statement-breakpoint
CREATE TABLE "unmapped_field" (
	"path" text PRIMARY KEY NOT NULL,
	"count" bigint NOT NULL,
	"sample" text NOT NULL,
	"last_seq" bigint NOT NULL,
	"first_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "mailbox_cursor" (
	"generation" integer PRIMARY KEY NOT NULL,
	"base" bigint DEFAULT 0 NOT NULL,
	"head" bigint DEFAULT 0 NOT NULL,
	"floor" bigint DEFAULT 0 NOT NULL,
	"next_floor" bigint DEFAULT 0 NOT NULL,
	"floor_moved_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"horizon" bigint,
	"reread_through" bigint DEFAULT 0 NOT NULL,
	"pruned_seq" bigint DEFAULT 0 NOT NULL,
	"last_row_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "msg_event" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"event_id" uuid NOT NULL,
	"commit_id" bigint NOT NULL,
	"seq" bigint,
	"key" text NOT NULL,
	"change" text NOT NULL,
	"version" integer,
	"payload" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"sent_at" timestamp (3) with time zone,
	"error" text,
	"retry_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "pipeline_lock" (
	"name" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"finished_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "proc_attempt" (
	"id" uuid PRIMARY KEY NOT NULL,
	"seqs" bigint[] NOT NULL,
	"error" text,
	"questioned_at" timestamp (3) with time zone,
	"started_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "proc_state" (
	"seq" bigint PRIMARY KEY NOT NULL,
	"mailbox_id" bigint NOT NULL,
	"digest" text NOT NULL,
	"bytes" integer NOT NULL,
	"truncated" boolean NOT NULL,
	"late" boolean NOT NULL,
	"type" text NOT NULL,
	"subtype" text NOT NULL,
	"flight_number" text,
	"lane" text,
	"state" text DEFAULT 'pending' NOT NULL,
	"code" text,
	"detail" text,
	"replays" integer DEFAULT 0 NOT NULL,
	"dismissed" boolean DEFAULT false NOT NULL,
	"commit_id" bigint,
	"received_at" timestamp (3) with time zone,
	"waiting_since" timestamp (3) with time zone NOT NULL,
	"finished_at" timestamp (3) with time zone,
	"written_back_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "proc_text" (
	"seq" bigint PRIMARY KEY NOT NULL,
	"raw" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "projection_due" (
	"commit_id" bigserial PRIMARY KEY NOT NULL,
	"flids" text[] NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "schd_due" (
	"commit_id" bigint PRIMARY KEY NOT NULL,
	"flids" text[] NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "flight_airbridge" ADD CONSTRAINT "flight_airbridge_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_carousel" ADD CONSTRAINT "flight_carousel_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_chock" ADD CONSTRAINT "flight_chock_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_chute" ADD CONSTRAINT "flight_chute_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_counter" ADD CONSTRAINT "flight_counter_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_delay" ADD CONSTRAINT "flight_delay_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_door" ADD CONSTRAINT "flight_door_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_gate" ADD CONSTRAINT "flight_gate_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_push" ADD CONSTRAINT "flight_push_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_route_point" ADD CONSTRAINT "flight_route_point_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_service" ADD CONSTRAINT "flight_service_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_stand" ADD CONSTRAINT "flight_stand_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_tractor" ADD CONSTRAINT "flight_tractor_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flight_vip" ADD CONSTRAINT "flight_vip_flid_flight_schd_flid_fk" FOREIGN KEY ("flid") REFERENCES "public"."flight_schd"("flid") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "req_track_one_in_flight" ON "req_track" USING btree ("type") WHERE "req_track"."in_flight";--> statement-breakpoint
CREATE INDEX "req_track_open" ON "req_track" USING btree ("id") WHERE "req_track"."in_flight" or "req_track"."state" = 'queued';--> statement-breakpoint
CREATE INDEX "flight_schd_codeshares" ON "flight_schd" USING btree ("maid") WHERE "flight_schd"."maid" is not null;--> statement-breakpoint
CREATE INDEX "flight_trail_by_flight" ON "flight_trail" USING btree ("flid");--> statement-breakpoint
CREATE UNIQUE INDEX "alert_one_open" ON "alert" USING btree ("kind") WHERE "alert"."resolved_at" is null;--> statement-breakpoint
CREATE INDEX "msg_event_unsent" ON "msg_event" USING btree ("id") WHERE "msg_event"."sent_at" is null;--> statement-breakpoint
CREATE INDEX "msg_event_parked" ON "msg_event" USING btree ("key") WHERE "msg_event"."retry_at" is not null;--> statement-breakpoint
CREATE INDEX "msg_event_by_key" ON "msg_event" USING btree ("key");--> statement-breakpoint
CREATE INDEX "proc_state_pending" ON "proc_state" USING btree ("seq") WHERE "proc_state"."state" = 'pending';--> statement-breakpoint
CREATE INDEX "proc_state_unmarked" ON "proc_state" USING btree ("seq") WHERE "proc_state"."state" <> 'pending' and "proc_state"."written_back_at" is null;--> statement-breakpoint
CREATE INDEX "proc_state_refused" ON "proc_state" USING btree ("state","seq") WHERE "proc_state"."state" in ('dead', 'skipped');--> statement-breakpoint
CREATE INDEX "proc_state_by_lane" ON "proc_state" USING btree ("lane");