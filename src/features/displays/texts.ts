/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const DISPLAY_TEXTS = {
  // What is wrong with an input
  'must be departure or arrival': '须为 departure 或 arrival',
  'must be domestic, international or mixed': '须为 domestic、international 或 mixed',
  'must be a whole number from 1 to {0}': '须为 1 到 {0} 之间的整数',
  'must be one text, given once': '须为单个文本，且只出现一次',
  'is empty; give a value, or leave it out': '不能为空；请填写，或去掉此项',

  // The names of fields
  direction: '方向',
  sector: '航线类别',
  terminal: '航站楼',
  gate: '登机口',
  counter: '值机柜台',
  carousel: '行李转盘',
  airline: '航空公司',
  current: '仅当前航班',
};

export const words: WordsFrom<typeof DISPLAY_TEXTS> = wordsByKey;
