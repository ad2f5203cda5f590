/** All that the console itself says, by its English. */
import { ALERT_TEXTS } from './zh-alerts.js';
import { CONSOLE_TEXTS } from './zh-console.js';
import { STAGE_TEXTS } from './zh-reasons.js';
import { STATE_TEXTS } from './zh-states.js';
import { TAG_TEXTS } from './zh-tags.js';

export const CHINESE = { ...TAG_TEXTS, ...STATE_TEXTS, ...STAGE_TEXTS, ...ALERT_TEXTS, ...CONSOLE_TEXTS };
