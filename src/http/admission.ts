/** Who the settings let into each part of the HTTP interface. The guards, OpenAPI, the log and `doctor` all ask here. */
import type { Settings } from '../config.js';
import { type Words, words } from '../texts/words.js';

/** `admin` is all of `/admin`, and `api` is the rest. */
export const PARTS = ['admin', 'api'] as const;

export type Part = (typeof PARTS)[number];

/** Being on loopback admits nobody by itself, since a proxy on the same host makes every caller local. */
export type Admission = 'credentials' | 'anonymous' | 'networks' | 'nobody';

export function admissionTo(part: Part, settings: Settings): Admission {
  const secret = part === 'admin' ? settings.ADMIN_PASSWORD : settings.API_TOKEN;

  if (secret) return 'credentials';
  if (settings.ALLOW_ANONYMOUS) return 'anonymous';
  if (part === 'api' && settings.ALLOWED_CIDRS) return 'networks';

  return 'nobody';
}

const WORDING: Record<Part, { name: Words; secret: string; fix: Words }> = {
  admin: {
    name: words('access to the console'),
    secret: 'ADMIN_PASSWORD',
    fix: words('Set ADMIN_PASSWORD, and sign in as admin.'),
  },
  api: {
    name: words('access to the API'),
    secret: 'API_TOKEN',
    fix: words('Set API_TOKEN, and send it as a bearer token. Or name the networks that need none in ALLOWED_CIDRS.'),
  },
};

export interface AdmissionReport {
  name: Words;
  detail: Words;
  /** How to make a way in. Null if the part has one. */
  fix: Words | null;
  /** Nobody can use any of it. */
  isClosed: boolean;
}

/** For a part that admits nobody else. */
const hasOnlyRows = (part: Part, { DISPLAY_TOKEN }: Settings): boolean => part === 'api' && DISPLAY_TOKEN !== undefined;

function detailOf(part: Part, settings: Settings): Words {
  const networks = settings.ALLOWED_CIDRS?.join(', ');

  switch (admissionTo(part, settings)) {
    case 'credentials':
      return words('needs {0}, from {1}', WORDING[part].secret, networks ?? words('any network'));
    case 'anonymous':
      return words('needs no credentials from this machine, nor through a proxy on it (ALLOW_ANONYMOUS)');
    case 'networks':
      return words(
        'needs no credentials from {0}, nor through a proxy there that TRUST_PROXY does not cover',
        networks ?? '',
      );
    case 'nobody':
      return words(hasOnlyRows(part, settings) ? 'is closed, but for board rows' : 'is closed to everyone');
  }
}

export function reportAdmissions(settings: Settings): AdmissionReport[] {
  return PARTS.map((part) => ({
    name: WORDING[part].name,
    detail: detailOf(part, settings),
    fix: admissionTo(part, settings) === 'nobody' ? WORDING[part].fix : null,
    isClosed: admissionTo(part, settings) === 'nobody' && !hasOnlyRows(part, settings),
  }));
}
