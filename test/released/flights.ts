import { EVERY_TAG, record } from '../support/sis.js';

const flown = (flid: number, values = {}, more = '') => record(flid, { SODT: '14JAN200830', ...values }, more);

/** Release 0.1.0 archived these, which gave `tombstones.sql`. It could read neither `soon` nor `2400`. */
export const FINISHED = [
  flown(1),
  flown(2, {}, EVERY_TAG),
  flown(3, { ESTT: 'soon' }),
  flown(4, { ESTT: '14JAN202400' }),
  flown(5, { MAID: 1 }),
];

/** It archived this one after an `FDEL`. */
export const DELETED = record(6);
