import { strict as assert } from 'node:assert';
import { eventually } from '../support/eventually.js';
import { DIALECT_PROFILE, NARROW_PROFILE, setProfile } from '../support/profile.js';
import type { Site } from '../support/site.js';
import type { Feeder } from './feeder.js';

/** An operator who goes back and forth between two profiles, while the workers are busy and the faults strike. */
export class ProfileChanges {
  /** Rows above `afterId` reached the mailbox after the command had returned. */
  readonly #done: { number: number; afterId: number }[] = [];

  constructor(
    private readonly site: Site,
    private readonly feeder: Feeder,
  ) {}

  async change() {
    const text = this.#done.length % 2 === 0 ? DIALECT_PROFILE : NARROW_PROFILE;
    const answer = await eventually(() => setProfile(this.site, text), 90_000);

    this.#done.push({ number: Number(/\d+/.exec(answer)![0]), afterId: this.feeder.takenId });
  }

  /** For a caller who awaits it only later. */
  changeSoon() {
    const changing = this.change();
    changing.catch(() => {});
    return changing;
  }

  async check() {
    for (const { number, afterId } of this.#done) {
      const behind = `proc_state where mailbox_id > ${afterId} and state <> 'dead' and profile < ${number}`;
      assert.equal(await this.site.db.count(behind), 0, `a message ran without profile ${number}`);
    }

    const used = await this.site.db.count('(select distinct profile from proc_state where profile > 0) as used');
    assert.ok(used > 1 || this.#done.length === 1, 'the profile did not change during the day');
  }
}
