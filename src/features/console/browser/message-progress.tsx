/** A correction or a replay is only accepted at first. This follows its message, and says how that ends. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MessageState } from '../../../rules/message.js';
import type { messagePageSchema } from '../routes/messages.js';
import { type Answer, queryText, useApi } from './api.js';
import { type Text, t } from './language.js';
import { MessageLink } from './parts.js';

const SENTENCES: Record<MessageState, [text: Text, tone?: string]> = {
  pending: ['Message {0} is waiting to run.'],
  applied: ['Message {0} was applied.', 'good'],
  unchanged: ['Message {0} changed nothing.'],
  skipped: ['Message {0} was not applied: {1}.', 'bad'],
  dead: ['Message {0} was not applied, and is a dead letter: {1}.', 'bad'],
};

/** Without `seq`, it is a message that we have just put into the mailbox, and that the ledger may not have yet. */
export function MessageProgress({ id, seq }: { id: number; seq?: number }): VNode {
  const [hasEnded, setEnded] = useState(false);
  const path = `/messages${queryText({ id: String(id) })}`;

  // A correction that has applied can still give way to a row that was committed late.
  const laterPauseMs = seq === undefined ? 3000 : undefined;
  const { data, problem } = useApi<Answer<typeof messagePageSchema>>(path, hasEnded ? laterPauseMs : 500);

  const message = data?.messages.find((each) => (seq === undefined ? each.isOwn : each.seq === seq));
  const state = message?.state ?? 'pending';
  if (state !== 'pending' && !hasEnded) setEnded(true);

  if (problem && !hasEnded)
    return <span class="warn">{t('We cannot see how message {0} ends: {1}.', id, problem)}</span>;

  const [text, tone] = SENTENCES[state];
  return (
    <span class={tone}>
      {t(text, id, message?.detail ?? '')} {message && <MessageLink {...message}>{t('Open it')}</MessageLink>}
    </span>
  );
}
