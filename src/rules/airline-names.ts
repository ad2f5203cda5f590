/** What Chinese speakers call the airlines. The reference data has only full names, and 南航 is part of 海南航空. */

/** The IATA code, the ICAO code, the full name, and the customary short names. */
const AIRLINES: readonly (readonly [iata: string, icao: string, full: string, ...short: string[]])[] = [
  ['CA', 'CCA', '国际航空', '国航'],
  ['MU', 'CES', '东方航空', '东航'],
  ['CZ', 'CSN', '南方航空', '南航'],
  ['HU', 'CHH', '海南航空', '海航'],
  ['3U', 'CSC', '四川航空', '川航'],
  ['MF', 'CXA', '厦门航空', '厦航'],
  ['ZH', 'CSZ', '深圳航空', '深航'],
  ['SC', 'CDG', '山东航空', '山航'],
  ['FM', 'CSH', '上海航空', '上航'],
  ['KN', 'CUA', '中国联合航空', '联航', '中联航'],
  ['JD', 'CBJ', '首都航空', '首航'],
  ['GS', 'GCR', '天津航空', '天航', '津航'],
  ['EU', 'UEA', '成都航空', '成航'],
  ['TV', 'TBA', '西藏航空', '藏航'],
  ['KY', 'KNA', '昆明航空', '昆航'],
  ['OQ', 'CQN', '重庆航空', '重航'],
  ['QW', 'QDA', '青岛航空', '青航'],
  ['FU', 'FZA', '福州航空', '福航'],
  ['UQ', 'CUH', '乌鲁木齐航空', '乌航'],
  ['RY', 'CJX', '江西航空', '江航'],
  ['NS', 'HBH', '河北航空', '冀航'],
  ['9C', 'CQH', '春秋航空', '春秋', '春航'],
  ['HO', 'DKH', '吉祥航空', '吉祥'],
  ['8L', 'LKE', '祥鹏航空', '祥鹏'],
  ['G5', 'HXA', '华夏航空', '华夏'],
  ['GJ', 'CDC', '长龙航空', '长龙'],
  ['BK', 'OKA', '奥凯航空', '奥凯'],
  ['PN', 'CHB', '西部航空'],
  ['CX', 'CPA', '国泰航空', '国泰'],
  ['HX', 'CRK', '香港航空', '港航'],
  ['NX', 'AMU', '澳门航空'],
  ['CI', 'CAL', '中华航空', '华航'],
  ['BR', 'EVA', '长荣航空', '长荣'],
  ['JL', 'JAL', '日本航空', '日航'],
  ['NH', 'ANA', '全日本空输', '全日空'],
  ['SQ', 'SIA', '新加坡航空', '新航'],
  ['TG', 'THA', '泰国国际航空', '泰航'],
  ['MH', 'MAS', '马来西亚航空', '马航'],
  ['VN', 'HVN', '越南航空', '越航'],
  ['QR', 'QTR', '卡塔尔航空', '卡航'],
  ['TK', 'THY', '土耳其航空', '土航'],
  ['SU', 'AFL', '俄罗斯航空', '俄航'],
  ['AF', 'AFR', '法国航空', '法航'],
  ['BA', 'BAW', '英国航空', '英航'],
  ['KL', 'KLM', '荷兰皇家航空', '荷航'],
  ['AC', 'ACA', '加拿大航空', '加航'],
  ['UA', 'UAL', '美国联合航空', '美联航'],
];

type Codes = readonly string[];

const BY_FULL_NAME = new Map<string, Codes>(AIRLINES.map(([iata, icao, full]) => [full, [iata, icao]]));

const BY_SHORT_NAME = new Map<string, Codes>(
  AIRLINES.flatMap(([iata, icao, , ...short]) => short.map((name) => [name, [iata, icao]])),
);

const withoutChina = (name: string): string => name.replace(/^中国/, '');

/** `南航` and `中国南航` give `CZ` and `CSN`. A search for such a name goes by these codes, and not by parts of names. */
export const codesOfShortName = (name: string): Codes | undefined => BY_SHORT_NAME.get(withoutChina(name));

/** For a short name or a full one. */
export const codesOfAirline = (name: string): Codes | undefined =>
  codesOfShortName(name) ?? BY_FULL_NAME.get(name) ?? BY_FULL_NAME.get(withoutChina(name));
