/** TOTP with the terms that every authenticator app has: six digits, SHA-1, and a step of 30 seconds. */
import { Secret, TOTP } from 'otpauth';

/** 160 bits, in Base32. */
export const SECRET_PATTERN = /^[A-Z2-7]{32}$/;

export const newSecret = (): string => new Secret({ size: 20 }).base32;

/** What an authenticator app reads from the QR code. */
export function enrolmentUri(name: string, secret: string): string {
  return new TOTP({ issuer: 'msgexchange', label: name, secret }).toString();
}

/** The step whose code this is, or null. The steps beside the present one count too, for a phone whose clock is off. */
export function stepOfCode(secret: string, code: string, now: number): number | null {
  const totp = new TOTP({ secret });
  const offset = /^\d{6}$/.test(code) ? totp.validate({ token: code, timestamp: now, window: 1 }) : null;

  return offset === null ? null : totp.counter({ timestamp: now }) + offset;
}

/** A code counts once. A last step that lies well ahead is from before the clock went back, and bars nothing. */
export function isUsedUp(step: number, lastStep: number | null): boolean {
  return lastStep !== null && step <= lastStep && lastStep <= step + 2;
}
