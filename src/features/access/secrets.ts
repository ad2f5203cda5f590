/** Making secrets, and the forms in which they are stored. All of it is Node's own. */
import { createHash, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import pLimit from 'p-limit';

/** For tokens and sessions. They are random and long, so a fast digest is enough. */
export const digestOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

export const isSameSecret = (offered: string, secret: string): boolean =>
  timingSafeEqual(Buffer.from(digestOf(offered)), Buffer.from(digestOf(secret)));

export const newSessionKey = (): string => randomBytes(24).toString('hex');

export const newToken = (): string => `mx_${randomBytes(24).toString('hex')}`;

/** Anything else is refused without a look at PostgreSQL. */
export const mayBeStoredToken = (text: string): boolean => /^mx_[0-9a-f]{48}$/.test(text);

/** 80 bits, in four groups that can be read out. */
export const newPassword = (): string =>
  randomBytes(10)
    .toString('hex')
    .replace(/(.{5})(?!$)/g, '$1-');

/** Each password keeps its own terms, so that a later release can raise them. */
export interface PasswordHash {
  scrypt: { N: number; r: number; p: number };
  salt: string;
  hash: string;
}

/** One hash takes 32 MiB, and a core for some tenths of a second. */
const TERMS = { N: 2 ** 15, r: 8, p: 3 };

const oneAtATime = pLimit(1);

function derive(password: string, { scrypt: terms, salt }: Omit<PasswordHash, 'hash'>): Promise<string> {
  const options = { ...terms, maxmem: 256 * terms.N * terms.r };

  return oneAtATime(
    () =>
      new Promise<string>((resolve, reject) => {
        scrypt(password, salt, 32, options, (error, key) => (error ? reject(error) : resolve(key.toString('hex'))));
      }),
  );
}

export async function hashPassword(password: string): Promise<PasswordHash> {
  const salted = { scrypt: TERMS, salt: randomBytes(16).toString('hex') };

  return { ...salted, hash: await derive(password, salted) };
}

/** For signing with a password. It is as slow to guess from a signature as from a stored hash. */
export const keyFrom = (password: string, salt: string): Promise<string> => derive(password, { scrypt: TERMS, salt });

/** It takes as long without a stored one, so that the time does not tell which names have accounts. */
export async function isPassword(password: string, stored: PasswordHash | undefined): Promise<boolean> {
  const hash = await derive(password, stored ?? { scrypt: TERMS, salt: '' });

  return stored !== undefined && isSameSecret(hash, stored.hash);
}
