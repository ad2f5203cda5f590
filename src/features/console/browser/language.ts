/** The browser's language decides, until someone uses the switch. */
import { type Language, type Texts, type Translate, translator } from '../../../texts/words.js';
import { TAG_TEXTS } from '../../../texts/zh-tags.js';
import { PAGE_TEXTS } from './texts.js';

const wanted = [localStorage.getItem('language') ?? '', ...navigator.languages].find((each) =>
  /^(zh|en)\b/i.test(each),
);

export const LANGUAGE: Language = wanted?.toLowerCase().startsWith('zh') ? 'zh' : 'en';

export function switchLanguage(): void {
  localStorage.setItem('language', LANGUAGE === 'zh' ? 'en' : 'zh');
  location.reload();
}

/** A feature adds the texts of its pages to this type, and hands them over with its `Page`. */
export interface PageTexts extends Readonly<typeof TAG_TEXTS>, Readonly<typeof PAGE_TEXTS> {}

/** What the console itself says. The service's sentences come in the reader's language already. */
export type Text = keyof PageTexts;

const chinese: Texts = { ...TAG_TEXTS, ...PAGE_TEXTS };

export function addTexts(texts: Texts = {}): void {
  Object.assign(chinese, texts);
}

export const translate: Translate = translator(LANGUAGE, chinese);

/** A state such as `timed_out` is its own English. */
export function t(key: Text, ...values: (string | number)[]): string {
  if (LANGUAGE === 'en' && /^[a-z_]+$/.test(key)) return key.replaceAll('_', ' ');

  return translate({ key, values });
}

/** A name from the reference data, in the other language if it has only that. Empty if it has none. */
export function nameOf({ code, en, zh }: { code?: string; en?: string; zh?: string } = {}): string {
  return (LANGUAGE === 'zh' ? [zh, en] : [en, zh]).find((name) => name && name !== code) ?? '';
}
