CREATE TABLE "tag_vocabulary" (
	"id" text PRIMARY KEY NOT NULL,
	"paths" text[] NOT NULL
);
--> statement-breakpoint
ALTER TABLE "flight_tombstone" ALTER COLUMN "fingerprint" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "flight_tombstone" ADD COLUMN "scheduled_day" date;--> statement-breakpoint
ALTER TABLE "flight_tombstone" ADD COLUMN "vocabulary" text DEFAULT 'first' NOT NULL;--> statement-breakpoint
ALTER TABLE "flight_tombstone" ADD COLUMN "digests" json;--> statement-breakpoint
ALTER TABLE "flight_tombstone" ADD COLUMN "outlasting" json;--> statement-breakpoint
ALTER TABLE "flight_trail" ADD COLUMN "spared" boolean;--> statement-breakpoint
ALTER TABLE "schd_snap_log" ADD COLUMN "removes_only" text[];--> statement-breakpoint
ALTER TABLE "schd_snap_log" ADD COLUMN "hold_since" bigint;--> statement-breakpoint
-- What could be read when the existing tombstones were written, in the order in which their fingerprints list it.
INSERT INTO "tag_vocabulary" VALUES ('first', string_to_array(
	'FLID ALCD FLNO MVIN SODT ALSC FLTY FLIN ACFT RENO TRML STND RUNW FTSS EXSC EXSR REMC PHAG FHAG MHAG TAOP '
	'TAFL TAID CSOP CSFT MAID MAXP PAXC VIPP VIPR LBNO LBWT ESTT ACTT IEST CNCL BOTM LACL FINT APPT EGSR EGST '
	'EOBT TOBT COBT CTOT PEDT PADT NEAT NAAT FDIV FDIV/DDES FDIV/DDIR FDIV/value FRET FRET/REID FRET/value '
	'FLAB FLAB/ARES FLAB/value GTDT GTDT/GTNO GTDT/GATE GTDT/PGOT GTDT/PGCT GTDT/GOTM GTDT/GCTM GTDT/GTYP PSDT '
	'PSDT/PSNO PSDT/PSST PSDT/STST PSDT/STET CKDT CKDT/CKNO CKDT/CHKC CKDT/CCLS CKDT/PCOT CKDT/PCCT CKDT/COTM '
	'CKDT/CCTM CKDT/CTYP CLDT CLDT/CLNO CLDT/BELT CLDT/BCLS CLDT/PCOT CLDT/PCCT CLDT/FBAG CLDT/LBAG CLDT/BTYP '
	'CHDT CHDT/CHNO CHDT/CHUT CHDT/CCLS CHDT/PCBT CHDT/PCET CHDT/CBTM CHDT/CETM CHDT/CTYP CHOT CHOT/CSNO '
	'CHOT/CHTM CHOT/CHID CHOT/CHST ABTM ABTM/ASNO ABTM/ABDG ABTM/ABOP ABTM/AOTM ROUT ROUT/RTNO ROUT/APCD '
	'ROUT/SCAT ROUT/SCDT ERUT ERUT/RTNO ERUT/APCD ERUT/SCAT ERUT/SCDT DELY DELY/CODE DELY/STRT DELY/DURA '
	'DELY/value SRVT SRVT/SRTC SRVT/SRQT SRVT/SRST SRVT/SRET SRVT/SRPR SRVT/SANR SRVT/SARR VIPF VIPF/VPCD '
	'VIPF/VFES VIPF/VIPT VIPF/VIPT/VSCD VIPF/VIPT/VTQY VIPF/VIPT/VTST VIPF/VIPT/VTET PORT PORT/POID PORT/POTM '
	'TIPT TIPT/TRST TIPT/TRTM PSHT PSHT/PUST PSHT/PSHN PSHT/PSTM PSHT/PSID', ' '));--> statement-breakpoint
-- Every snapshot so far may have concerned these flights, so no message before the last one may bring them back.
UPDATE "flight_tombstone" SET "seq" = greatest("seq", (SELECT max("seq") FROM "schd_snap_log"));
