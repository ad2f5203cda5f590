/** Searching who did what, by the English or the Chinese that the console shows. */
import { and, desc, eq, gte, lt, lte, or, type SQL, sql } from 'drizzle-orm';
import { flightNumberOf, spellingsOf } from '../../../rules/spelling.js';
import { type Db, texts } from '../../../stores/postgres/connection.js';
import { operatorAction } from '../../../stores/postgres/schema/operations.js';
import { restored, translator, type Words } from '../../../texts/words.js';
import type { Installed } from '../../feature.js';

const PAGE_SIZE = 1000;

type Chinese = Pick<Installed, 'texts' | 'actions'>;

export interface Action {
  id: number;
  actor: Words;
  action: string;
  detail: Words;
  at: Date;
}

export interface ActionFilter {
  action?: string;
  /** A whole name, in any letter case. */
  who?: string;
  /** In who did it, or in its detail. A number matches only whole, so that an id finds itself alone. */
  text?: string;
  from?: Date;
  to?: Date;
}

const folded = (text: string): string => text.normalize('NFKC').toLowerCase();

/**
 * No Chinese sentence is stored, so SQL only narrows the search, and `mentions` decides. A row passes if each Latin word
 * and each Chinese character of the text is in its stored English, or in the Chinese of a label, a key or its action.
 */
function mayMention(text: string, chinese: Chinese): SQL | undefined {
  const pieces = new Set(text.match(/[a-z0-9]+|\p{Script=Han}/gu));

  const conditions = [...pieces].map((piece) => {
    const keys = Object.entries(chinese.texts).flatMap(([key, zh]) => (folded(zh).includes(piece) ? key : []));
    const actions = Object.entries(chinese.actions).flatMap(([name, { zh }]) => (zh.includes(piece) ? name : []));

    return sql`(action = any(${texts(actions)})
      or strpos(lower(normalize(actor || ' ' || detail, nfkc)), ${piece}) > 0
      or strpos(lower(normalize(jsonb_path_query_array(detail_words, 'strict $.**.zh')::text, nfkc)), ${piece}) > 0
      or jsonb_path_query_array(actor_words, 'strict $.**.key') ?| ${texts(keys)}
      or jsonb_path_query_array(detail_words, 'strict $.**.key') ?| ${texts(keys)})`;
  });
  return and(...conditions);
}

/**
 * A busy program leaves millions of posts, which `condition` would take too long to read. So a post is found only by its
 * mailbox id, or by the English of who sent it. Rows without a name are from before posts were listed singly.
 */
function orPost(text: string, condition: SQL | undefined): SQL {
  const id = /^(?:message|报文)? *(\d+)$/.exec(text)?.[1];
  const ofPost = id ? sql`detail = ${`message ${id}`}` : sql`strpos(lower(actor), ${text}) > 0`;

  return sql`case when action = 'send' and actor_name is not null then ${ofPost} else ${condition} end`;
}

function mentions({ actor, action, detail }: Action, text: string, chinese: Chinese): boolean {
  const translate = translator('zh', chinese.texts);
  const inChinese = [actor, chinese.actions[action] ?? '', detail].map(translate).join(' ');

  return folded(`${actor.english} ${detail.english}`).includes(text) || folded(inChinese).includes(text);
}

async function newest(db: Db, condition: SQL | undefined, limit: number): Promise<Action[]> {
  const rows = await db.select().from(operatorAction).where(condition).orderBy(desc(operatorAction.id)).limit(limit);

  return rows.map(({ actorName, actorWords, detailWords, awaitsLog, ...row }) => ({
    ...row,
    actor: restored(row.actor, actorWords),
    detail: restored(row.detail, detailWords),
  }));
}

/** Newest first. */
export async function searchActions(db: Db, chinese: Chinese, filter: ActionFilter, limit: number): Promise<Action[]> {
  const { action, who, from, to } = filter;
  const text = folded(filter.text ?? '');
  const chosen = and(
    action ? eq(operatorAction.action, action) : undefined,
    who ? sql`lower(${operatorAction.actorName}) = lower(${who.normalize('NFKC')})` : undefined,
    from && gte(operatorAction.at, from),
    to && lte(operatorAction.at, to),
  );
  if (text === '') return newest(db, chosen, limit);

  // An entry about one flight begins with its number, which is found however it is typed.
  const spellings = spellingsOf(flightNumberOf(text));
  const flight = spellings && `^flight ${spellings} \\(`;
  const isOfFlight = flight ? sql`detail ~* ${flight}` : undefined;
  if (/^\d+$/.test(text))
    return newest(db, and(chosen, orPost(text, or(sql`detail ~ ${`\\m${text}\\M`}`, isOfFlight))), limit);

  const likely = and(chosen, orPost(text, or(mayMention(text, chinese) ?? sql`true`, isOfFlight)));
  const isWanted = (each: Action): boolean =>
    mentions(each, text, chinese) || Boolean(flight && new RegExp(flight, 'i').test(each.detail.english));
  const found: Action[] = [];
  let below: number | undefined = Number.MAX_SAFE_INTEGER;

  while (below !== undefined && found.length < limit) {
    const page: Action[] = await newest(db, and(likely, lt(operatorAction.id, below)), PAGE_SIZE);
    found.push(...page.filter(isWanted));
    below = page[PAGE_SIZE - 1]?.id;
  }
  return found.slice(0, limit);
}
