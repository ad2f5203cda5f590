/** The one table of reference categories. It drives parsing, the requests and the views. */
import type { TagLabel } from '../texts/zh-tags.js';

export interface Category {
  code: string;
  label: TagLabel;
  /** The name of its SQL view. */
  view: string;
  /** The tags that identify a record. Their values, joined by a colon, are its code. */
  key: readonly string[];
  /** The other known tags, each with its column in the view. */
  columns: Readonly<Record<string, string>>;
  repeating: readonly string[];
  /** A changing status and not a catalogue: its full list may be empty, and any subtype updates it. */
  status?: true;
  /** A request for all categories leaves it out, since an AODB may not know it. */
  onlyByName?: true;
}

function category(code: string, label: TagLabel, view: string, key: string, tags: string): Category {
  const pairs = tags.split(/\s+/).map((pair) => pair.split(/\+?=/) as [string, string]);

  return {
    code,
    label,
    view,
    key: key.split(' '),
    columns: Object.fromEntries(pairs),
    repeating: tags.match(/\w+(?=\+)/g) ?? [],
  };
}

/** `TAG=column`, or `TAG+=column` for a tag that repeats. A tag whose meaning is unconfirmed keeps its own name. */
export const CATEGORIES: readonly Category[] = [
  category('COUL', 'Countries', 'ref_country', 'COUC', 'COUN=name CNMC=local_name REGC+=regions'),
  category(
    'ARPT',
    'Airports',
    'ref_airport',
    'ITCD',
    `ICCD=icao_code ANAM=name ANMC=local_name BDIS=bdis CTRY=country ACTY=city ATYP=airport_type HAUL=haul
     ABBR+=abbreviations`,
  ),
  category(
    'AIRL',
    'Airlines',
    'ref_airline',
    'ITOP',
    `ICOP=icao_code ONAM=name ONMC=local_name CTRY=country TRML+=terminals OGRP+=airline_groups SUBC+=subcompanies
     DORI=dori`,
  ),
  category(
    'AIRC',
    'Aircraft types',
    'ref_aircraft_type',
    'ITAT',
    `ICAT=icao_code DESC=name CDSC=local_name CHAP=chap MAXP=seats MFWT=mfwt MTWT=mtwt ALEN=length WSPN=wingspan
     MHTM=mhtm MABR=mabr`,
  ),
  category(
    'REGN',
    'Registrations',
    'ref_registration',
    'RNUM',
    'ITAT=aircraft_type OWID=owner ACAL=airline ALSC=subcompany MAXP=seats MFWT=mfwt MTWT=mtwt',
  ),
  category('ORGN', 'Organisations', 'ref_organisation', 'OGID', 'ONAM=name ONMC=local_name OCAT+=categories'),
  category('FLTL', 'Flight types', 'ref_flight_type', 'FTYP', 'CTYP=ctyp FDES=name FDSC=local_name FCML=fcml'),
  category('TLST', 'Terminals', 'ref_terminal', 'TCOD', 'TNAM=name TNMC=local_name TCAT=category TPAX=tpax'),
  category('GLST', 'Gates', 'ref_gate', 'GCOD', 'GTNM=name GNMC=local_name GCAT=category GTML=terminal PIER=pier'),
  category(
    'SLST',
    'Stands',
    'ref_stand',
    'SCOD',
    `STNM=name SNMC=local_name SATC=satc STGP=stgp SWID=width SHGT=height STML=terminal MABS=mabs DIGT=digt DDGT=ddgt
     REMT=remt FEPU=fepu`,
  ),
  category(
    'CLST',
    'Check-in counters',
    'ref_counter',
    'CCOD',
    'CTNM=name CNMC=local_name CCAT=category CTML=terminal CTRA=ctra',
  ),
  category('BLST', 'Carousels', 'ref_carousel', 'BCOD', 'BTNM=name BNMC=local_name BCAT=category BTML=terminal'),
  category('CHLT', 'Chutes', 'ref_chute', 'CCOD', 'CHNM=name CNMC=local_name CTML=terminal CCAT=category'),
  {
    ...category('RSTA', 'Resource status', 'ref_resource_status', 'RTYP RSID', 'RTYP=resource_type RSID=resource_id'),
    status: true,
  },
  {
    ...category('STTS', 'Public statuses', 'ref_public_status', 'STTC', 'STTD=name STDC=local_name ABNS=abns'),
    onlyByName: true,
  },
];

/** What a request for all reference data asks for. */
export const USUAL_CATEGORIES: readonly string[] = CATEGORIES.filter((each) => !each.onlyByName).map(
  ({ code }) => code,
);

export const CATEGORY_BY_CODE: ReadonlyMap<string, Category> = new Map(CATEGORIES.map((each) => [each.code, each]));

/** A record's English and Chinese names, where it has them. */
export function namesOf(category: string, fields: Readonly<Record<string, unknown>>): { en?: string; zh?: string } {
  const columns = Object.entries(CATEGORY_BY_CODE.get(category)?.columns ?? {});

  const textIn = (column: string): string | undefined => {
    const [tag = ''] = columns.find(([, name]) => name === column) ?? [];
    const value = fields[tag];
    return typeof value === 'string' ? value : undefined;
  };
  return { en: textIn('name'), zh: textIn('local_name') };
}
