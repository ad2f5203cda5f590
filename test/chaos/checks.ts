import { strict as assert } from 'node:assert';
import { NO_PROFILE, profileOf } from '../../src/rules/profile.js';
import { eventually } from '../support/eventually.js';
import { type Happening, Model, tagsOf, tagsOfAll } from '../support/model.js';
import { commonPart } from '../support/profile.js';
import { assertOneContentAVersion, displayed, firstDeliveries } from '../support/site/topics.js';
import { type Site } from '../support/site.js';

/** Compares key by key, so that a failure names one flight and not all. */
function assertSame(actual: Record<string, unknown>, expected: Record<string, unknown>, what: string) {
  for (const key of new Set([...Object.keys(actual), ...Object.keys(expected)])) {
    assert.deepEqual(
      actual[key],
      expected[key],
      `${what} differs for ${key}: ${JSON.stringify(actual[key])} is not ${JSON.stringify(expected[key])}`,
    );
  }
}

const flidOf = (xml: string) => /<FLID>(\w+)/.exec(xml)?.[1];

/** The flights of late rows, and of replays under another profile. Their later messages have run twice. */
type Disturbed = Set<string | undefined>;

/** Behind a late row, messages run again under the profile of that moment, which the model does not know. */
function comparable(flights: Record<string, any>, disturbed: Disturbed) {
  const part = ({ codeshares, ...tags }: any) => ({
    ...(disturbed.has(tags.FLID) ? commonPart(tags) : tags),
    codeshares: codeshares?.map(part),
  });
  return Object.fromEntries(Object.entries(flights).map(([key, tags]) => [key, part(tags)]));
}

/** A late row is published with the changes around it, so its flight's states and version may differ from the model's. */
async function checkLedger(site: Site, model: Model, messages: string[], disturbed: Disturbed, isExact: boolean) {
  const states = (await site.db.query('select state from proc_state order by seq')).map(({ state }) => state);
  const [{ outcomes }] = await site.db.query("select sum(value) as outcomes from counter where name = 'messages'");
  const [{ replays }] = await site.db.query('select sum(replays) as replays from proc_state');

  assert.equal(states.length, messages.length, 'the ledger has one entry for each row');
  assert.equal(outcomes, messages.length + Number(replays), 'each row and each replay was given an outcome once');

  for (const [at, xml] of messages.entries()) {
    const mayDiffer = model.states[at] !== 'dead' && (xml.includes('>DNLD<') || disturbed.has(flidOf(xml)));
    if (mayDiffer) assert.match(states[at], /applied|unchanged|skipped/);
    else assert.equal(states[at], model.states[at], `the state of message ${at + 1}`);
  }

  const masters = new Set(
    [...[...model.flights.values()].map(({ tags }) => tags), ...model.history.values()].map(({ MAID }) => MAID),
  );
  for (const { flid, version } of await site.db.query('select flid, version from flight_schd')) {
    if (isExact && !disturbed.has(flid) && !masters.has(flid))
      assert.equal(version, model.versions.get(flid), `the version of flight ${flid}`);
  }
}

async function checkHistory(site: Site, model: Model, disturbed: Disturbed) {
  await site.history('/_refresh', { method: 'POST' });

  const documents = (await site.history('/_search?size=10000')).hits.hits.map(({ _id, _source }: any) => {
    const { codeshares: _, ...tags } = tagsOf(_source);
    return [_id.replace(/-\d\d-\d\d/, ''), tags];
  });
  const [actual, expected] = [documents, model.history].map((each) => comparable(Object.fromEntries(each), disturbed));
  assertSame(actual, expected, 'the history');
}

/** Checks a settled site against the model: the ledger, PostgreSQL, Redis, the history and both topics. */
export async function checkOutcome(site: Site, story: Happening[], lateIds = new Set<number>(), isExact = true) {
  const stored = await site.db.query('select number, terms, changed_in as "changedIn" from site_profile order by 1');
  const profiles = [NO_PROFILE, ...stored.map(profileOf)];
  const ledger = await site.db.query(
    "select profile, replays > 0 and state <> 'dead' as again from proc_state order by seq",
  );
  const model = await Model.after(story, { tableAt: (at) => profiles[ledger[at]?.profile ?? 0].tags });
  const messages = story.filter((each) => typeof each === 'string');
  const flights = await eventually(() => site.web.flights());
  const isDisturbing = (at: number) => lateIds.has(at + 1) || (stored.length > 1 && ledger[at]?.again);
  const disturbed = new Set(messages.filter((_, at) => isDisturbing(at)).map(flidOf));
  const inDoubt: Disturbed = stored.length > 1 ? disturbed : new Set();

  assertSame(comparable(tagsOfAll(flights), inDoubt), comparable(model.published(), inDoubt), 'Redis');
  await eventually(async () => {
    const hash = Object.entries(await site.hash()).map(([flid, json]) => [flid, JSON.parse(json)]);
    assertSame(Object.fromEntries(hash), flights, 'the hash');
  }, 60_000);
  await checkLedger(site, model, messages, disturbed, isExact);
  if (model.history.size > 0) await checkHistory(site, model, inDoubt);

  const reference = await site.db.query("select category || ' ' || code as key, fields from ref_master");
  assert.deepEqual(new Map(reference.map(({ key, fields }) => [key, fields])), model.reference);

  const [msg, schd] = await Promise.all([site.topics.follow('msg'), site.topics.follow('schd')]);
  const events = await site.db.notedEvents();
  if (isExact)
    await eventually(() => assert.equal(firstDeliveries(msg).length, events, 'every event reached msg'), 45_000);
  await eventually(() => assertSame(displayed(msg, schd), flights, 'a display'));
  assertOneContentAVersion(msg, schd);

  const latest = new Map<string, number>();
  for (const { FLID, version } of firstDeliveries(msg).filter((event) => event.FLID)) {
    assert.ok(version > (latest.get(FLID) ?? 0), `flight ${FLID} went back to version ${version} on msg`);
    latest.set(FLID, version);
  }

  // What a flush brings back comes from PostgreSQL alone.
  await site.flushRedis();
  assertSame(await eventually(() => site.web.flights()), flights, 'PostgreSQL');
}
