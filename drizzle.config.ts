import { defineConfig } from 'drizzle-kit';

export default defineConfig({
  dialect: 'postgresql',
  schema: ['./src/stores/postgres/schema/*.ts', './src/features/*/stores/schema.ts'],
  out: './drizzle',
});
