/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const DISPLAY_TEXTS = {
  // Why a call is refused
  'this process is stopping': '此进程正在停止',
  streams: '推送连接',

  // What is wrong with an input
  'must be departure or arrival': '须为 departure 或 arrival',
  'must be one text, given once': '须为单个文本，且只出现一次',
  'is empty; give a value, or leave it out': '不能为空；请填写，或去掉此项',

  // The names of fields
  direction: '方向',
  terminal: '航站楼',
  gate: '登机口',
  counter: '值机柜台',
  carousel: '行李转盘',
  airline: '航空公司',
  current: '仅当前航班',
};

export const words: WordsFrom<typeof DISPLAY_TEXTS> = wordsByKey;
