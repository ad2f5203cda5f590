/** The browser's language decides, until someone uses the switch. */
import { inChinese } from '../../../texts/translate.js';
import { filled, type Text } from '../../../texts/words.js';
import { CHINESE } from '../../../texts/zh.js';

const wanted = [localStorage.getItem('language') ?? '', ...navigator.languages].find((each) =>
  /^(zh|en)\b/i.test(each),
);

export const LANGUAGE: 'zh' | 'en' = wanted?.toLowerCase().startsWith('zh') ? 'zh' : 'en';

export function switchLanguage(): void {
  localStorage.setItem('language', LANGUAGE === 'zh' ? 'en' : 'zh');
  location.reload();
}

/** One of the console's own texts. A state such as `timed_out` is its own English. */
export function t(text: Text, ...values: (string | number)[]): string {
  const english = /^[a-z_]+$/.test(text) ? text.replaceAll('_', ' ') : text;

  return filled(LANGUAGE === 'zh' ? CHINESE[text] : english, values);
}

/** A sentence of the service's: a reason, an alert's detail, an action or an error. */
export function said(sentence: string | null): string {
  return LANGUAGE === 'zh' ? inChinese(sentence ?? '') : (sentence ?? '');
}

/** A name from the reference data, in the other language if it has only that. Empty if it has none. */
export function nameOf({ code, en, zh }: { code?: string; en?: string; zh?: string } = {}): string {
  return (LANGUAGE === 'zh' ? [zh, en] : [en, zh]).find((name) => name && name !== code) ?? '';
}
