import type { Pages } from '../../console/browser/pages.js';
import { Comparison } from './comparison.js';

export const COMPARE_PAGES: Pages = {
  comparison: { label: 'Comparison', place: 85, view: () => <Comparison /> },
};
