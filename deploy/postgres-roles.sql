-- Makes an empty database and its two users. Run it with psql, as a superuser. It is safe to run again.
--
--   psql -U postgres -f postgres-roles.sql [-v database=NAME]
--
-- msgexchange_owner owns the tables, and runs `migrate`, backups and restores.
-- msgexchange runs the service. It can change rows, but not the schema.
--
-- Neither has a password yet. psql's \password sets one without showing or logging it.

\set ON_ERROR_STOP on
\if :{?database}
\else
  \set database msgexchange
\endif

SELECT format('CREATE ROLE %I LOGIN', name)
FROM unnest(ARRAY['msgexchange_owner', 'msgexchange']) AS name
WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name) \gexec

SELECT format('CREATE DATABASE %I OWNER msgexchange_owner TEMPLATE template0 ENCODING UTF8 LOCALE "C"', :'database')
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'database') \gexec

\connect :database

REVOKE ALL ON DATABASE :"database" FROM PUBLIC;
GRANT CONNECT ON DATABASE :"database" TO msgexchange;

REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO msgexchange_owner;

-- These hold for whatever the owner makes later, so no upgrade and no restore needs a further grant. The service may
-- read the list of migrations, which is in the schema drizzle, and may write only in the schema public.
ALTER DEFAULT PRIVILEGES FOR ROLE msgexchange_owner GRANT USAGE ON SCHEMAS TO msgexchange;
ALTER DEFAULT PRIVILEGES FOR ROLE msgexchange_owner GRANT SELECT ON TABLES TO msgexchange;
ALTER DEFAULT PRIVILEGES FOR ROLE msgexchange_owner IN SCHEMA public GRANT INSERT, UPDATE, DELETE ON TABLES TO msgexchange;
ALTER DEFAULT PRIVILEGES FOR ROLE msgexchange_owner IN SCHEMA public GRANT USAGE, SELECT, UPDATE ON SEQUENCES TO msgexchange;
