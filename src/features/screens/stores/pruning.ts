import { sql } from 'drizzle-orm';
import type { PruneRule } from '../../../stores/postgres/pruning.js';

export const PRUNE_RULES: readonly PruneRule[] = [
  {
    table: 'screen_command',
    retention: 'SCREEN_RETENTION_MS',
    // A screen keeps its latest command of each type, and the last that it confirmed.
    mayGo: (limit) =>
      sql`content_id in (select id from screen_content where created_at < ${limit})
          and created_at < ${limit} and state not in ('pending', 'sent') and exists (
            select from screen_command n
            where n.device_no = screen_command.device_no and n.type = screen_command.type
              and n.sequence > screen_command.sequence and (n.confirmed_at is not null or screen_command.confirmed_at is null))`,
  },
  {
    table: 'screen_content',
    retention: 'SCREEN_RETENTION_MS',
    mayGo: (limit) =>
      sql`created_at < ${limit} and not exists (select from screen_command where content_id = screen_content.id)`,
  },
  {
    table: 'screen',
    retention: 'SCREEN_RETENTION_MS',
    // An unassigned screen that still exists registers again with its next status.
    mayGo: (limit) => sql`view is null and changed_at < ${limit} and not (has_connected and exists (
            select from screen_command c where c.device_no = screen.device_no and state in ('pending', 'sent')))`,
  },
  { table: 'screen_error', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`last_at < ${limit}` },
];
