-- The poller starts at the beginning of the mailbox.
INSERT INTO mailbox_cursor (generation) VALUES (0);
--> statement-breakpoint
CREATE VIEW ref_country AS SELECT
  code,
  fields->>'COUN' AS name,
  fields->>'CNMC' AS local_name,
  fields->'REGC' AS regions,
  fields,
  updated_at
FROM ref_master WHERE category = 'COUL';
--> statement-breakpoint
CREATE VIEW ref_airport AS SELECT
  code,
  fields->>'ICCD' AS icao_code,
  fields->>'ANAM' AS name,
  fields->>'ANMC' AS local_name,
  fields->>'BDIS' AS bdis,
  fields->>'CTRY' AS country,
  fields->>'ACTY' AS city,
  fields->>'ATYP' AS airport_type,
  fields->>'HAUL' AS haul,
  fields->'ABBR' AS abbreviations,
  fields,
  updated_at
FROM ref_master WHERE category = 'ARPT';
--> statement-breakpoint
CREATE VIEW ref_airline AS SELECT
  code,
  fields->>'ICOP' AS icao_code,
  fields->>'ONAM' AS name,
  fields->>'ONMC' AS local_name,
  fields->>'CTRY' AS country,
  fields->'TRML' AS terminals,
  fields->'OGRP' AS airline_groups,
  fields->'SUBC' AS subcompanies,
  fields->>'DORI' AS dori,
  fields,
  updated_at
FROM ref_master WHERE category = 'AIRL';
--> statement-breakpoint
CREATE VIEW ref_aircraft_type AS SELECT
  code,
  fields->>'ICAT' AS icao_code,
  fields->>'DESC' AS name,
  fields->>'CDSC' AS local_name,
  fields->>'CHAP' AS chap,
  fields->>'MAXP' AS seats,
  fields->>'MFWT' AS mfwt,
  fields->>'MTWT' AS mtwt,
  fields->>'ALEN' AS length,
  fields->>'WSPN' AS wingspan,
  fields->>'MHTM' AS mhtm,
  fields->>'MABR' AS mabr,
  fields,
  updated_at
FROM ref_master WHERE category = 'AIRC';
--> statement-breakpoint
CREATE VIEW ref_registration AS SELECT
  code,
  fields->>'ITAT' AS aircraft_type,
  fields->>'OWID' AS owner,
  fields->>'ACAL' AS airline,
  fields->>'ALSC' AS subcompany,
  fields->>'MAXP' AS seats,
  fields->>'MFWT' AS mfwt,
  fields->>'MTWT' AS mtwt,
  fields,
  updated_at
FROM ref_master WHERE category = 'REGN';
--> statement-breakpoint
CREATE VIEW ref_organisation AS SELECT
  code,
  fields->>'ONAM' AS name,
  fields->>'ONMC' AS local_name,
  fields->'OCAT' AS categories,
  fields,
  updated_at
FROM ref_master WHERE category = 'ORGN';
--> statement-breakpoint
CREATE VIEW ref_flight_type AS SELECT
  code,
  fields->>'CTYP' AS ctyp,
  fields->>'FDES' AS name,
  fields->>'FDSC' AS local_name,
  fields->>'FCML' AS fcml,
  fields,
  updated_at
FROM ref_master WHERE category = 'FLTL';
--> statement-breakpoint
CREATE VIEW ref_terminal AS SELECT
  code,
  fields->>'TNAM' AS name,
  fields->>'TNMC' AS local_name,
  fields->>'TCAT' AS category,
  fields->>'TPAX' AS tpax,
  fields,
  updated_at
FROM ref_master WHERE category = 'TLST';
--> statement-breakpoint
CREATE VIEW ref_gate AS SELECT
  code,
  fields->>'GTNM' AS name,
  fields->>'GNMC' AS local_name,
  fields->>'GCAT' AS category,
  fields->>'GTML' AS terminal,
  fields->>'PIER' AS pier,
  fields,
  updated_at
FROM ref_master WHERE category = 'GLST';
--> statement-breakpoint
CREATE VIEW ref_stand AS SELECT
  code,
  fields->>'STNM' AS name,
  fields->>'SNMC' AS local_name,
  fields->>'SATC' AS satc,
  fields->>'STGP' AS stgp,
  fields->>'SWID' AS width,
  fields->>'SHGT' AS height,
  fields->>'STML' AS terminal,
  fields->>'MABS' AS mabs,
  fields->>'DIGT' AS digt,
  fields->>'DDGT' AS ddgt,
  fields->>'REMT' AS remt,
  fields->>'FEPU' AS fepu,
  fields,
  updated_at
FROM ref_master WHERE category = 'SLST';
--> statement-breakpoint
CREATE VIEW ref_counter AS SELECT
  code,
  fields->>'CTNM' AS name,
  fields->>'CNMC' AS local_name,
  fields->>'CCAT' AS category,
  fields->>'CTML' AS terminal,
  fields->>'CTRA' AS ctra,
  fields,
  updated_at
FROM ref_master WHERE category = 'CLST';
--> statement-breakpoint
CREATE VIEW ref_carousel AS SELECT
  code,
  fields->>'BTNM' AS name,
  fields->>'BNMC' AS local_name,
  fields->>'BCAT' AS category,
  fields->>'BTML' AS terminal,
  fields,
  updated_at
FROM ref_master WHERE category = 'BLST';
--> statement-breakpoint
CREATE VIEW ref_chute AS SELECT
  code,
  fields->>'CHNM' AS name,
  fields->>'CNMC' AS local_name,
  fields->>'CTML' AS terminal,
  fields->>'CCAT' AS category,
  fields,
  updated_at
FROM ref_master WHERE category = 'CHLT';
--> statement-breakpoint
CREATE VIEW ref_resource_status AS SELECT
  code,
  fields->>'RTYP' AS resource_type,
  fields->>'RSID' AS resource_id,
  fields,
  updated_at
FROM ref_master WHERE category = 'RSTA';
