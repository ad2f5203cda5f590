/** Names, passwords and codes as people type them. A Chinese keyboard's full-width letters count as plain ones. */
import { z } from 'zod';
import { ACCOUNT_ROLES, SCOPES } from '../../../rules/needs.js';
import { words } from '../texts.js';

export const SHORTEST_PASSWORD = 12;

export const plain = (text: string): string => text.normalize('NFKC').trim();

/** Any other value is not repeated in the refusal, since it may be a password. */
const typed = z.string({ error: words('is required, as text').encoded }).overwrite(plain);

/** Actions gives these names to callers who have no account or stored token. */
const RESERVED_NAMES = ['admin_password', 'api_token', 'display_token', 'anonymous'];

/** A Chinese keyboard has its own full stop, and several dots for the middle of a name. */
const plainName = (name: string): string => name.replaceAll('。', '.').replace(/[•‧・]/g, '·');

/** Of an account or a token. It keeps its letter case, and is found in any. */
export const nameSchema = typed
  .overwrite(plainName)
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@·-]{0,63}$/u,
    words('must be 1 to 64 letters, digits or ._@·-, with no spaces, such as duty.officer').encoded,
  )
  .refine((name) => !RESERVED_NAMES.includes(name.toLowerCase()), words('is reserved').encoded);

export const offeredPasswordSchema = typed.min(1).max(200);

/** At a sign-in, a name that no account can have is only a wrong name. */
export const offeredNameSchema = offeredPasswordSchema.overwrite(plainName);

export const newPasswordSchema = typed
  .max(200)
  .refine(
    (password) => Array.from(password).length >= SHORTEST_PASSWORD,
    words('must have at least {0} characters', SHORTEST_PASSWORD).encoded,
  )
  .refine((password) => !/\p{Cc}/u.test(password), words('must be one line of text').encoded);

/** Authenticator apps show `123 456`, and a script may send the number. */
export const codeSchema = z
  .union([typed.max(20), z.int().transform((code) => String(code).padStart(6, '0'))])
  .transform((code) => code.replace(/\s/g, ''));

export const roleSchema = z.enum(ACCOUNT_ROLES);

export const scopesSchema = z
  .array(z.enum(SCOPES))
  .min(1)
  .overwrite((scopes) => SCOPES.filter((scope) => scopes.includes(scope)));
