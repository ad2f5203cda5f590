-- Lets admin-api read the reference data, and nothing else. It is safe to run again.
-- Run it in msgexchange's database after `msgexchange migrate`, as a user who owns the tables and may create roles:
--
--   psql "$DATABASE_URL" -f sql/admin-api-role.sql
--
-- Then give admin-api a login of its own:
--
--   CREATE ROLE admin_api LOGIN PASSWORD '...' IN ROLE msgexchange_reference_reader;

DO $$
DECLARE
  readable text;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'msgexchange_reference_reader') THEN
    CREATE ROLE msgexchange_reference_reader NOLOGIN;
  END IF;

  EXECUTE format('GRANT CONNECT ON DATABASE %I TO msgexchange_reference_reader', current_database());
  EXECUTE format('GRANT USAGE ON SCHEMA %I TO msgexchange_reference_reader', current_schema());
  GRANT SELECT ON ref_master TO msgexchange_reference_reader;

  FOR readable IN
    SELECT viewname FROM pg_views WHERE schemaname = current_schema() AND viewname LIKE 'ref\_%'
  LOOP
    EXECUTE format('GRANT SELECT ON %I TO msgexchange_reference_reader', readable);
  END LOOP;
END $$;
