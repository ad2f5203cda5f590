import { strict as assert } from 'node:assert';
import pg from 'pg';
import { eventually } from '../eventually.js';

/** A site's PostgreSQL. */
export class SiteDatabase {
  readonly pool: pg.Pool;

  constructor(connectionString: string) {
    this.pool = new pg.Pool({ connectionString, max: 3 }).on('error', () => {});
  }

  async query(query: string, ...values: unknown[]) {
    return (await this.pool.query(query, values)).rows;
  }

  async count(from: string) {
    return Number((await this.query(`select count(*) from ${from}`))[0].count);
  }

  /** How many entries of the change log, and items set aside, an output has yet to deliver. */
  async lagOf(output: string, throughSeq = Number.MAX_SAFE_INTEGER) {
    const cursor = `(select position from log_cursor where name = '${output}')`;

    return this.count(`(
      select from change_log where position > ${cursor} and coalesce(first_seq, 0) <= ${throughSeq}
      union all select from msg_event where output = '${output}' and overtaken_at is null) as waiting`);
  }

  untilDelivered(output: string) {
    return eventually(async () => assert.equal(await this.lagOf(output), 0, `${output} is behind`));
  }

  /** From now on, every event that is committed is also noted in a table that is never pruned. */
  async noteEvents() {
    await this.query(`
      create table noted_event as select json_array_length(events) as events from change_log;
      create function note_events() returns trigger language plpgsql as
        $$ begin insert into noted_event values (json_array_length(new.events)); return null; end $$;
      create trigger note_events after insert on change_log for each row execute function note_events()`);
  }

  async notedEvents() {
    return Number((await this.query('select sum(events) from noted_event'))[0].sum);
  }
}
