/** What the service has written into the page about itself. */
import type { SiteFacts } from '../page.js';

export const SITE = JSON.parse(document.getElementById('site')?.textContent ?? '') as SiteFacts;
