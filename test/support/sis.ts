// Messages written as plain text, so that tests do not lean on the product's own XML writer.
import { toSisTime } from '../../src/sis/time.js';

type Values = Record<string, string | number>;

export const xmlOf = (values: Values) =>
  Object.entries(values).reduce((xml, [name, value]) => `${xml}<${name}>${value}</${name}>`, '');

export const sis = (kind: string, body: string) => {
  const [TYPE, STYP] = kind.split('/');
  const meta = xmlOf({ SNDR: 'AODB', SEQN: 7, DTTM: '20600301050000', TYPE, STYP });

  return `<?xml version="1.0" encoding="UTF-8"?>\n<MSG>\n<META>${meta}</META>\n${body}\n</MSG>`;
};

export const record = (FLID: string | number, values: Values = {}, more = '') =>
  `<FLTR>${xmlOf({ FLID, ALCD: 'CA', FLNO: `CA${FLID}`, MVIN: 'D', SODT: '01MAR600900', ...values })}${more}</FLTR>`;

export const schd = (subtype: string, records: string[], RECS: number | string = records.length) =>
  sis(`SCHD/${subtype}`, `<SCHD>${xmlOf({ RECS })}${records.join('')}</SCHD>`);

export const snapshot = (...records: string[]) => schd('DNLD', records);

export const adft = (...args: Parameters<typeof record>) => schd('ADFT', [record(...args)]);

/** `change` is tags and their values, or XML. */
export const flop = (FLID: string | number, change: Values | string, subtype?: string) => {
  const inner = typeof change === 'string' ? change : xmlOf(change);

  return sis(`FLOP/${subtype ?? /<(\w+)/.exec(inner)?.[1]}`, `<FLOP>${xmlOf({ FLID })}${inner}</FLOP>`);
};

export const fdel = (FLID: string | number) => flop(FLID, '<FDEL/>');

export const gate = (code: string, number: string | number = 1) => `<GTDT GTNO="${number}"><GATE>${code}</GATE></GTDT>`;

export const push = (stand: string, time = '') => `<PSHT><PUST>${stand}</PUST><PSTM>${time}</PSTM></PSHT>`;

export const refdata = (kind: string, records: (Values | string)[], RECS = records.length) => {
  const [category] = kind.split('/');
  const inner = records.map((each) => xmlOf({ [category]: typeof each === 'string' ? each : xmlOf(each) }));

  return sis(kind, xmlOf({ RECS }) + inner.join(''));
};

export const eror = (values: Values = { TEXT: 'no' }) => sis('EROR/NONE', `<EROR>${xmlOf(values)}</EROR>`);

/** In Asia/Shanghai, the sandbox's zone. */
export const hoursAgo = (hours: number) => toSisTime(new Date(Date.now() + (8 - hours) * 3_600_000).toISOString());

export const range = (count: number, first = 1) => Array.from({ length: count }, (_, at) => first + at);

/** Every tag and field of the format, each with a value that a careless round trip would alter. */
export const EVERY_TAG = `
  <ALSC>01</ALSC><FLTY>J</FLTY><FLIN>D</FLIN><ACFT>7E2</ACFT><RENO>B1234</RENO><TRML>T2</TRML><STND>007</STND>
  <RUNW>02L</RUNW><FTSS>0x1F</FTSS><EXSC>true</EXSC><EXSR>延误 🛫</EXSR><REMC>"a" \\ 'b'\n&lt;c&gt;</REMC>
  <PHAG>P</PHAG><FHAG>F</FHAG><MHAG>M</MHAG><TAOP>CA</TAOP><TAFL>CA2</TAFL><TAID>002</TAID><CSOP>MU</CSOP><CSFT>MU1</CSFT>
  <MAXP>180</MAXP><PAXC>007</PAXC><VIPP>0</VIPP><VIPR>2</VIPR><LBNO>12</LBNO><LBWT>120.50</LBWT>
  ${'ESTT ACTT IEST CNCL BOTM LACL FINT APPT EGSR EGST EOBT TOBT COBT CTOT PEDT PADT NEAT NAAT'
    .split(' ')
    .map((name, at) => xmlOf({ [name]: `29FEB6023${10 + at}` }))
    .join('')}
  <FDIV DDES="CKG" DDIR="TO">雷雨</FDIV><FRET REID="G">故障</FRET><FLAB ARES="WS"/>
  <GTDT GTNO="01"><GATE>07</GATE><PGOT>01MAR600801</PGOT><PGCT>01MAR600802</PGCT><GOTM>01MAR600803</GOTM><GCTM>01MAR600804</GCTM><GTYP>D</GTYP></GTDT>
  <PSDT PSNO="1"><PSST>101</PSST><STST>01MAR600801</STST><STET>01MAR600802</STET></PSDT>
  <CKDT CKNO="1"><CHKC>H1</CHKC><CCLS>Y</CCLS><PCOT>01MAR600801</PCOT><PCCT>01MAR600802</PCCT><COTM>01MAR600803</COTM><CCTM>01MAR600804</CCTM><CTYP>D</CTYP></CKDT>
  <CLDT CLNO="1"><BELT>3</BELT><BCLS>Y</BCLS><PCOT>01MAR600801</PCOT><PCCT>01MAR600802</PCCT><FBAG>01MAR600803</FBAG><LBAG>01MAR600804</LBAG><BTYP>D</BTYP></CLDT>
  <CHDT CHNO="1"><CHUT>4</CHUT><CCLS>Y</CCLS><PCBT>01MAR600801</PCBT><PCET>01MAR600802</PCET><CBTM>01MAR600803</CBTM><CETM>01MAR600804</CETM><CTYP>D</CTYP></CHDT>
  <CHOT CSNO="1"><CHTM>01MAR600801</CHTM><CHID>ON</CHID><CHST>101</CHST></CHOT>
  <ABTM ASNO="1"><ABDG>B1</ABDG><ABOP>A</ABOP><AOTM>01MAR600801</AOTM></ABTM>
  <ROUT RTNO="1"><APCD>PEK</APCD><SCAT>01MAR600801</SCAT><SCDT>01MAR600802</SCDT></ROUT>
  <ERUT RTNO="1"><APCD>CTU</APCD></ERUT><ERUT RTNO="2"><APCD>PEK</APCD></ERUT>
  <DELY CODE="WX" STRT="01MAR600801" DURA="0130">大雾</DELY>
  <SRVT><SRTC>FUEL</SRTC><SRQT>1</SRQT><SRST>01MAR600801</SRST><SRET>01MAR600802</SRET><SRPR>G</SRPR><SANR>n</SANR><SARR>r</SARR></SRVT>
  <VIPF><VPCD>V1</VPCD><VFES>2</VFES><VIPT><VSCD>CAR</VSCD><VTQY>1</VTQY><VTST>01MAR600801</VTST><VTET>01MAR600802</VTET></VIPT><VIPT><VSCD>TEA</VSCD></VIPT></VIPF>
  <PORT><POID>O</POID><POTM>01MAR600801</POTM></PORT>
  <TIPT><TRST>101</TRST><TRTM>01MAR600801</TRTM></TIPT>
  <PSHT PSHN="1"><PUST>101</PUST><PSTM>01MAR600801</PSTM><PSID>P</PSID></PSHT>`;
