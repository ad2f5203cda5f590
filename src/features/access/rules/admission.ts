/** Who can get into each part of the service, for the guard, OpenAPI, the log and `doctor`. */

import type { Settings } from '../../../config.js';
import { verbatim, type Words } from '../../../texts/words.js';
import { words } from '../texts.js';
import { SHORTEST_PASSWORD } from './typed.js';

/** `admin` is all of `/admin`, and `api` is the rest. */
export type Part = 'admin' | 'api';

/**
 * The setting that lets callers into a part without credentials, if one does. Stored accounts and tokens never change
 * this. Being on loopback admits nobody by itself, since a proxy on the same host makes every caller local.
 */
export function openedBy(part: Part, settings: Settings): 'ALLOW_ANONYMOUS' | 'ALLOWED_CIDRS' | null {
  if (part === 'admin' ? settings.ADMIN_PASSWORD : settings.API_TOKEN) return null;
  if (settings.ALLOW_ANONYMOUS) return 'ALLOW_ANONYMOUS';

  return part === 'api' && settings.ALLOWED_CIDRS ? 'ALLOWED_CIDRS' : null;
}

/** How many are stored. */
export interface Stored {
  accounts: number;
  tokens: number;
}

interface AdmissionReport {
  name: Words;
  ok: boolean;
  detail: Words;
  /** How to make the way in that it lacks, or a safer one. */
  fix: Words | null;
}

function describe(part: Part, settings: Settings, credentials: (Words | string)[]): Words {
  const networks = settings.ALLOWED_CIDRS?.join(', ');

  switch (openedBy(part, settings)) {
    case 'ALLOW_ANONYMOUS':
      return words('needs no credentials from this machine, nor through a proxy on it (ALLOW_ANONYMOUS)');
    case 'ALLOWED_CIDRS':
      return words(
        'needs no credentials from {0}, nor through a proxy there that TRUST_PROXY does not cover',
        networks ?? '',
      );
    case null:
      if (credentials.length === 0) return words('is closed to everyone');
      return words('needs credentials ({0}), from {1}', credentials, networks ?? words('any network'));
  }
}

function storedWays(part: Part, stored: Stored | undefined): Words[] {
  if (!stored) return [words('those in PostgreSQL, which cannot be read')];
  if (part === 'admin') return stored.accounts > 0 ? [words('accounts: {0}', stored.accounts)] : [];

  return stored.tokens > 0 ? [words('tokens: {0}', stored.tokens)] : [];
}

const ADD_ACCOUNT = words('To make the first account, run: msgexchange user add NAME --role admin');
const ADD_TOKEN = words(
  'To give a program a token, run: msgexchange token add NAME --scope flights. Or name the networks that need none in ALLOWED_CIDRS.',
);

function consoleFix(settings: Settings, stored: Stored | undefined): Words | null {
  const { ADMIN_PASSWORD } = settings;
  const fixes = stored?.accounts === 0 ? [ADD_ACCOUNT] : [];

  if (ADMIN_PASSWORD && ADMIN_PASSWORD.length < SHORTEST_PASSWORD) {
    fixes.push(
      words(
        'ADMIN_PASSWORD has under {0} characters, and no second factor. Make it longer, or unset it.',
        SHORTEST_PASSWORD,
      ),
    );
  }
  return fixes.length > 0 ? verbatim(fixes) : null;
}

/** `stored` is undefined while PostgreSQL cannot be read. */
export function reportAdmissions(settings: Settings, stored: Stored | undefined): AdmissionReport[] {
  const reportOf = (part: Part, name: Words, names: (keyof Settings)[]): Omit<AdmissionReport, 'fix'> => {
    const credentials = [...storedWays(part, stored), ...names.filter((each) => settings[each])];
    const ok = credentials.length > 0 || openedBy(part, settings) !== null;

    return { name, ok, detail: describe(part, settings, credentials) };
  };
  const lacksTokens = !stored?.tokens && !settings.API_TOKEN && !openedBy('api', settings);

  return [
    {
      ...reportOf('admin', words('access to the console'), ['ADMIN_PASSWORD']),
      fix: consoleFix(settings, stored),
    },
    {
      ...reportOf('api', words('access to the API'), ['API_TOKEN', 'DISPLAY_TOKEN']),
      fix: stored && lacksTokens ? ADD_TOKEN : null,
    },
  ];
}
