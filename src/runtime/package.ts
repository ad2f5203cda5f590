import { createRequire } from 'node:module';

export const PACKAGE = createRequire(import.meta.url)('../../package.json') as { version: string; description: string };
