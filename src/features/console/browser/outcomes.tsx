/**
 * What an action came to. It stands beside its button. An action often takes its own button off the page, and its
 * outcome then moves to the foot of the page, where it stays until it is closed.
 */
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Unconfirmed, urlOf } from './api.js';
import { t } from './language.js';

interface Outcome {
  key: number;
  words: ComponentChildren;
  tone?: 'warn' | 'bad';
}

/** The work returns what to say of it. That should name what it was done to, since the button may be gone. */
export type Work = () => Promise<ComponentChildren>;

/** An outcome that has stood beside its button for this long has been read. A reload takes less. */
const READ_AFTER_MS = 15_000;

const SLOW_AFTER_MS = 8000;

const STORED_OUTCOME = 'outcome';

const moved = new EventTarget();

const moveToFoot = (detail: Outcome): void => void moved.dispatchEvent(new CustomEvent('outcome', { detail }));

function failureOf(error: Error): Omit<Outcome, 'key'> {
  if (!(error instanceof Unconfirmed)) return { words: t('Failed: {0}.', error.message), tone: 'bad' };

  return {
    words: t('Not confirmed: {0}. It may have been done all the same, so look before you try again.', error.message),
    tone: 'warn',
  };
}

const whileWaiting = (wait: 'busy' | 'slow'): Omit<Outcome, 'key'> =>
  wait === 'busy' ? { words: t('Working…') } : { words: t('No answer yet. It may still be done.'), tone: 'warn' };

interface Following {
  isBusy: boolean;
  /** To be put beside the button. */
  status: VNode;
  /** Does nothing while earlier work is under way. */
  follow: (work: Work) => void;
}

export function useOutcome(onDone?: () => void): Following {
  const [outcome, setOutcome] = useState<Outcome | 'busy' | 'slow'>();
  const button = useRef<{ isGone: boolean; last?: Outcome }>({ isGone: false }).current;

  useEffect(
    () => () => {
      button.isGone = true;
      if (button.last && performance.now() - button.last.key < READ_AFTER_MS) moveToFoot(button.last);
    },
    [button],
  );

  const run = async (work: Work): Promise<void> => {
    button.last = undefined;
    setOutcome('busy');

    const slow = setTimeout(() => setOutcome('slow'), SLOW_AFTER_MS);
    const ended = await work().then((words) => ({ words }), failureOf);
    clearTimeout(slow);
    button.last = { ...ended, key: performance.now() };

    if (button.isGone) moveToFoot(button.last);
    else setOutcome(button.last);
    onDone?.();
  };

  const isBusy = typeof outcome === 'string';
  const { words, tone } = isBusy ? whileWaiting(outcome) : (outcome ?? {});
  const status = (
    <small role="status" class={tone}>
      {words}
    </small>
  );

  return { isBusy, status, follow: (work) => void (isBusy || run(work)) };
}

/** For an action that takes away its whole page. The text is shown on the page at `path`. */
export function leaveFor(path: string, text: string): string {
  sessionStorage.setItem(STORED_OUTCOME, text);
  location.assign(urlOf(path));

  return text;
}

function takeStoredOutcome(): Outcome[] {
  const words = sessionStorage.getItem(STORED_OUTCOME);
  sessionStorage.removeItem(STORED_OUTCOME);

  return words ? [{ key: 0, words }] : [];
}

/** A plain success makes way for the next outcome. A failure, or one that is still being followed, does not. */
const mustStay = ({ words, tone }: Outcome): boolean => tone !== undefined || typeof words !== 'string';

/** The outcomes whose buttons are gone, newest first. */
export function MovedOutcomes(): VNode {
  const [outcomes, setOutcomes] = useState(takeStoredOutcome);

  useEffect(() => {
    moved.addEventListener('outcome', (event) => {
      const outcome = (event as CustomEvent<Outcome>).detail;
      if (outcome.words) setOutcomes((earlier) => [outcome, ...earlier.filter(mustStay)]);
    });
  }, []);

  return (
    <aside class="outcomes">
      <div aria-live="polite">
        {outcomes.map(({ key, words, tone }) => (
          <p key={key} class={tone}>
            {words}
          </p>
        ))}
      </div>
      {outcomes.length > 0 && (
        <button type="button" onClick={() => setOutcomes([])}>
          {t('Close')}
        </button>
      )}
    </aside>
  );
}
