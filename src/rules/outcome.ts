import type { InvalidCode } from '../sis/invalid.js';
import type { Words } from '../texts/words.js';
import type { StepSkipCode } from './step.js';
import { words } from './texts.js';

export const MESSAGE_STATES = ['pending', 'applied', 'unchanged', 'skipped', 'dead'] as const;

export type MessageState = (typeof MESSAGE_STATES)[number];

type SkipCode = StepSkipCode | 'EMPTY_SNAPSHOT' | 'EMPTY_LIST' | 'NO_OPEN_REQUEST';

export type Outcome =
  | { state: 'applied' | 'unchanged'; code?: undefined; detail?: undefined }
  | { state: 'skipped'; code: SkipCode; detail: Words }
  | { state: 'dead'; code: InvalidCode; detail: Words };

export function skipped(code: SkipCode, detail: Words): Outcome {
  return { state: 'skipped', code, detail };
}

export const BEHIND_SNAPSHOT: Outcome = skipped('SUPERSEDED', words('a later snapshot has been applied'));

export function appliedIf(changed: boolean): Outcome {
  return { state: changed ? 'applied' : 'unchanged' };
}

/** A skipped message's reason is its code. A dead one's also names the tag and the value. */
export function reasonOf(state: MessageState, code: string | null, detail: string | null): string | null {
  return state === 'dead' ? `${code}: ${detail}` : code;
}
