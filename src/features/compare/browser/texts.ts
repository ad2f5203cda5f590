/** The Chinese of what this feature's console page says. */
export const COMPARE_PAGE_TEXTS = {
  Comparison: '比对',
  'Comparison with the legacy system': '与原系统比对',
  'Nothing has been compared yet. Run: msgexchange compare --legacy URL --watch':
    '尚未比对。请运行：msgexchange compare --legacy URL --watch',
  'Last compared at {0}.': '最近一次比对：{0}。',
  'No difference has been found.': '未发现差异。',
  'Flights that only one side has': '仅一方有的航班',
  'All differences': '全部差异',
  Tag: '标签',
  'Flights now': '当前航班数',
  'Flights in all': '累计航班数',
  Ours: '本系统',
  Legacy: '原系统',
  'gone since': '此后已一致',
};

declare module '../../console/browser/language.js' {
  interface PageTexts extends Readonly<typeof COMPARE_PAGE_TEXTS> {}
}
