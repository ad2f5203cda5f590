/** The exchange's texts, which any folder may use. `rules/` and each feature have more in a `texts.ts` of their own. */
import { DOCTOR_TEXTS } from './zh-doctor.js';
import { REASONS } from './zh-reasons.js';

export const EXCHANGE_TEXTS = { ...REASONS, ...DOCTOR_TEXTS };
