CREATE VIEW ref_public_status AS SELECT
  code,
  fields->>'STTD' AS name,
  fields->>'STDC' AS local_name,
  fields->>'ABNS' AS abns,
  fields,
  updated_at
FROM ref_master WHERE category = 'STTS';
--> statement-breakpoint
-- A site that has set admin-api's role up need not do so again.
DO $$
BEGIN
  IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'msgexchange_reference_reader') THEN
    IF has_table_privilege('msgexchange_reference_reader', 'ref_master', 'SELECT') THEN
      GRANT SELECT ON ref_public_status TO msgexchange_reference_reader;
    END IF;
  END IF;
END $$;
