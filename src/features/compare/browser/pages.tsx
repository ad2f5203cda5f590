import type { Pages } from '../../console/browser/pages.js';
import { Comparison } from './comparison.js';
import { COMPARE_PAGE_TEXTS } from './texts.js';

export const COMPARE_PAGES: Pages = {
  comparison: { label: 'Comparison', texts: COMPARE_PAGE_TEXTS, place: 85, view: () => <Comparison /> },
};
