/** The simulated airport: who flies there, where to, and what it has on the ground. */
import type { XmlNode } from '../../sis/write.js';

export const HOME = 'CTU';

type Named = readonly [code: string, name: string, localName: string];

export const AIRLINES: readonly Named[] = [
  ['3U', 'Sichuan Airlines', '四川航空'],
  ['CA', 'Air China', '中国国际航空'],
  ['MU', 'China Eastern', '东方航空'],
  ['CZ', 'China Southern', '南方航空'],
  ['EU', 'Chengdu Airlines', '成都航空'],
  ['HU', 'Hainan Airlines', '海南航空'],
  ['ZH', 'Shenzhen Airlines', '深圳航空'],
  ['9C', 'Spring Airlines', '春秋航空'],
];

export const DOMESTIC: readonly Named[] = [
  ['PEK', 'Beijing Capital', '北京首都'],
  ['SHA', 'Shanghai Hongqiao', '上海虹桥'],
  ['CAN', 'Guangzhou', '广州'],
  ['SZX', 'Shenzhen', '深圳'],
  ['KMG', 'Kunming', '昆明'],
  ['XIY', "Xi'an", '西安'],
  ['HGH', 'Hangzhou', '杭州'],
  ['LXA', 'Lhasa', '拉萨'],
  ['URC', 'Urumqi', '乌鲁木齐'],
  ['SYX', 'Sanya', '三亚'],
  ['CKG', 'Chongqing', '重庆'],
];

export const ABROAD: readonly (readonly [...Named, country: string])[] = [
  ['BKK', 'Bangkok', '曼谷', 'TH'],
  ['SIN', 'Singapore', '新加坡', 'SG'],
  ['NRT', 'Tokyo Narita', '东京成田', 'JP'],
];

export const AIRCRAFT: readonly (readonly [code: string, name: string, seats: number])[] = [
  ['320', 'Airbus A320', 164],
  ['321', 'Airbus A321', 194],
  ['738', 'Boeing 737-800', 167],
  ['333', 'Airbus A330-300', 301],
  ['789', 'Boeing 787-9', 293],
];

export const DELAYS: readonly (readonly [code: string, reason: string])[] = [
  ['WX', '大雾'],
  ['AT', '流量控制'],
  ['RA', '前序航班晚到'],
  ['TD', '机械故障'],
];

const numbers = (count: number, first: number): string[] =>
  Array.from({ length: count }, (_, at) => String(first + at).padStart(2, '0'));

export const GATES: readonly string[] = numbers(40, 1);
export const STANDS: readonly string[] = numbers(60, 101);
export const COUNTERS: readonly string[] = numbers(30, 1).map((number) => `H${number}`);
export const CAROUSELS: readonly string[] = numbers(10, 1);
export const CHUTES: readonly string[] = numbers(12, 1);
export const REGISTRATIONS: readonly string[] = numbers(120, 6001).map((number) => `B${number}`);

export const HANDLERS: readonly Named[] = [
  ['GHA', 'Airport Ground Services', '机场地服'],
  ['GHB', 'Western Apron Services', '西部机坪服务'],
];

const COUNTRIES: readonly Named[] = [
  ['CN', 'China', '中国'],
  ['TH', 'Thailand', '泰国'],
  ['SG', 'Singapore', '新加坡'],
  ['JP', 'Japan', '日本'],
];

const PUBLIC_STATUSES: readonly Named[] = [
  ['BOR', 'Boarding', '正在登机'],
  ['LBD', 'Last call', '催促登机'],
  ['DEP', 'Departed', '已起飞'],
  ['ARR', 'Arrived', '已到达'],
  ['DLY', 'Delayed', '延误'],
  ['DIV', 'Diverted', '备降'],
  ['CAN', 'Cancelled', '取消'],
];

export const REFERENCE_LISTS: Readonly<Record<string, XmlNode[]>> = {
  COUL: COUNTRIES.map(([COUC, COUN, CNMC]) => ({ COUC, COUN, CNMC, REGC: ['ASIA'] })),
  ARPT: [[HOME, 'Chengdu', '成都'], ...DOMESTIC, ...ABROAD].map(([ITCD, ANAM, ANMC, CTRY = 'CN']) => ({
    ITCD,
    ANAM,
    ANMC,
    CTRY,
  })),
  AIRL: AIRLINES.map(([ITOP, ONAM, ONMC]) => ({
    ITOP,
    ONAM,
    ONMC,
    CTRY: 'CN',
    TRML: [{ '@FLIN': 'D', '#text': 'T2' }],
  })),
  AIRC: AIRCRAFT.map(([ITAT, DESC, MAXP]) => ({ ITAT, DESC, MAXP })),
  REGN: REGISTRATIONS.map((RNUM) => ({ RNUM, OWID: '' })),
  ORGN: HANDLERS.map(([OGID, ONAM, ONMC]) => ({ OGID, ONAM, ONMC, OCAT: ['HANDLER'] })),
  FLTL: [
    { FTYP: 'J', FDES: 'Scheduled', FDSC: '正班' },
    { FTYP: 'G', FDES: 'Extra', FDSC: '加班' },
  ],
  TLST: [1, 2].map((number) => ({ TCOD: `T${number}`, TNAM: `Terminal ${number}`, TNMC: `${number}号航站楼` })),
  GLST: GATES.map((GCOD) => ({ GCOD, GTNM: `Gate ${GCOD}`, GNMC: `${GCOD}号登机口`, GTML: 'T2' })),
  SLST: STANDS.map((SCOD) => ({ SCOD, STNM: `Stand ${SCOD}`, SNMC: `${SCOD}号机位`, STML: 'T2' })),
  CLST: COUNTERS.map((CCOD) => ({ CCOD, CTNM: `Counter ${CCOD}`, CNMC: `${CCOD}柜台`, CTML: 'T2' })),
  BLST: CAROUSELS.map((BCOD) => ({ BCOD, BTNM: `Carousel ${BCOD}`, BNMC: `${BCOD}号转盘`, BTML: 'T2' })),
  CHLT: CHUTES.map((CCOD) => ({ CCOD, CHNM: `Chute ${CCOD}`, CNMC: `${CCOD}号滑槽`, CTML: 'T2' })),
  STTS: PUBLIC_STATUSES.map(([STTC, STTD, STDC]) => ({ STTC, STTD, STDC })),
  RSTA: [{ RTYP: 'STND', RSID: '160', STAT: 'CLOSED', NOTE: '道面维修' }],
};
