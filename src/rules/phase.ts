/** How far a site has come in going live. The going-live feature has the transitions. */
import type { Label } from '../texts/words.js';

export const PHASES = ['new', 'taken_over', 'catching_up', 'waiting', 'held', 'confirmed', 'live'] as const;

export type Phase = (typeof PHASES)[number];

/** Whether a first start has chosen our place in the mailbox. */
export const hasStarted = (phase: Phase): boolean => phase !== 'new' && phase !== 'taken_over';

/** Rows are applied, but nothing is published or marked until the swap. */
export const isCatchingUp = (phase: Phase): boolean => hasStarted(phase) && phase !== 'live';

const NOT_STARTED: Label = { en: 'It has not begun to read the mailbox.', zh: '尚未开始读取信箱。' };
const CATCHING_UP: Label = {
  en: 'It is catching up with the mailbox, and publishes nothing until then.',
  zh: '正在追平信箱，完成前不发布任何数据。',
};

export const PHASE_NOTES: Record<Exclude<Phase, 'live'>, Label> = {
  new: NOT_STARTED,
  taken_over: NOT_STARTED,
  catching_up: CATCHING_UP,
  waiting: {
    en: 'It publishes nothing until the other reader of the mailbox has stopped.',
    zh: '其他系统停止读取信箱之前，不发布任何数据。',
  },
  held: {
    en: 'It publishes nothing, because the boards would be empty or lose many flights.',
    zh: '切换后航显将为空或缺少大量航班，因此暂不发布任何数据。',
  },
  confirmed: CATCHING_UP,
};
