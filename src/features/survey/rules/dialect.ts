/** What the traffic shows of the AODB's own tags and status codes. A profile is drafted from it. */
import { instructionsByFlight } from '../../../rules/apply-flights.js';
import { namesOf } from '../../../sis/categories.js';
import { formOfBoth } from '../../../sis/form.js';
import type { SisMessage } from '../../../sis/message.js';
import type { Traffic, UnknownTag } from '../../profile/rules/draft.js';
import { MAX_NAMES, Tally } from './tally.js';

export class Dialect {
  readonly #unknownTags = new Map<string, UnknownTag>();
  readonly #statusCodes = new Tally();
  readonly #statusNames = new Map<string, string>();
  #hasScheduleRecords = false;

  add({ body, unmapped }: SisMessage): void {
    const instructions =
      body.is === 'snapshot' ? [...body.records.values()] : [...instructionsByFlight(body).values()].flat();

    this.#hasScheduleRecords ||= body.is === 'snapshot' && body.records.size > 0;
    for (const { path, count, form } of unmapped) if (form) this.#addTag({ path, count, form });
    for (const { tags } of instructions) if (typeof tags.EXSC === 'string') this.#statusCodes.add(tags.EXSC);

    if (body.is !== 'reference' || body.category.code !== 'STTS') return;
    for (const { code, fields } of body.records) {
      const { zh = '', en = '' } = namesOf('STTS', fields);
      if (this.#statusNames.size < MAX_NAMES)
        this.#statusNames.set(...structuredClone<[string, string]>([code, `${zh} ${en}`]));
    }
  }

  /** It is copied, because a piece of a message keeps the whole message in memory. */
  #addTag(tag: UnknownTag): void {
    const known = this.#unknownTags.get(tag.path);

    if (known) {
      const form = formOfBoth(known.form, tag.form);
      known.form = form.inside.length > 0 ? structuredClone(form) : form;
      known.count += tag.count;
    } else if (this.#unknownTags.size < MAX_NAMES) {
      const copy = structuredClone(tag);
      this.#unknownTags.set(copy.path, copy);
    }
  }

  seen(): Omit<Traffic, 'unknownTypes'> {
    const statusCodes = this.#statusCodes
      .list()
      .map(({ name: code, count }) => ({ code, count, name: this.#statusNames.get(code) ?? '' }));

    return { unknownTags: [...this.#unknownTags.values()], statusCodes, hasScheduleRecords: this.#hasScheduleRecords };
  }
}
