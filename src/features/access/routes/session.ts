/** Signing in and out, and what people change in their own accounts. */
import type { Request, Response } from 'express';
import { z } from 'zod';
import { callerOf } from '../../../http/callers.js';
import { type Endpoint, json } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { isRole } from '../../../rules/needs.js';
import { within } from '../../../stores/failure.js';
import { NOTE_PATIENCE_MS, noteAction } from '../../../stores/postgres/actions.js';
import { verbatim } from '../../../texts/words.js';
import { addressOf } from '../actors.js';
import type { Access } from '../index.js';
import { SECRET_PATTERN } from '../rules/second-factor.js';
import { codeSchema, newPasswordSchema, offeredNameSchema, offeredPasswordSchema, roleSchema } from '../rules/typed.js';
import type { Attempt, SignIn } from '../sign-in.js';
import { findAccount } from '../stores/accounts.js';
import { words } from '../texts.js';

/** Anyone may send a sign-in, and as slowly as they like, on every connection that we allow. */
const MAX_SIGN_IN_BYTES = 4096;

const proofSchema = z.strictObject({
  password: offeredPasswordSchema,
  code: codeSchema.nullish().describe('From the authenticator app, if the account has a second factor'),
  newSecondFactor: z
    .strictObject({ secret: z.string().regex(SECRET_PATTERN), code: codeSchema })
    .optional()
    .describe('Enrols a TOTP secret of 160 bits in Base32, with its present code'),
});

export const sessionSchema = z.object({
  name: z.string(),
  role: roleSchema,
  isAccount: z.boolean(),
  isSession: z.boolean().describe('False for HTTP Basic and for anonymous use, which have no sign-out'),
});

export const ownAccountSchema = z.object({ name: z.string(), role: roleSchema, hasSecondFactor: z.boolean() });

const NO_ACCOUNT = new HttpError('CONFLICT', words('you are not signed in to an account'));

export function sessionEndpoints({ postgres, sessions }: Access, signIn: SignIn): Endpoint[] {
  async function start(attempt: Attempt, request: Request, response: Response): Promise<null> {
    sessions.setCookie(response, await signIn.attempt(attempt, addressOf(request)));
    return null;
  }

  async function ownName(request: Request): Promise<string> {
    const session = await sessions.find(request);
    if (!session?.isAccount) throw NO_ACCOUNT;

    return session.name;
  }

  async function signOut(_input: object, request: Request, response: Response): Promise<null> {
    const session = await sessions.find(request);
    sessions.clearCookie(response);
    if (!session) return null;

    // If it cannot be stored now, it is stored once PostgreSQL is back.
    sessions.signOut(session);
    await Promise.allSettled([
      within('postgres', NOTE_PATIENCE_MS, sessions.saveSignOuts()),
      noteAction(postgres.db, callerOf(request).actor, 'sign out', verbatim('')),
    ]);
    return null;
  }

  const ofSession = { path: '/admin/api/session', needs: 'viewer', isUrgent: true, errors: [] } as const;
  const ofAccount = { path: '/admin/api/account', needs: 'viewer', errors: ['CONFLICT'] } as const;

  return [
    json({
      ...ofSession,
      method: 'post',
      needs: 'nothing',
      summary: 'Sign in to an account, or as admin with ADMIN_PASSWORD. The answer sets the cookie.',
      body: proofSchema.extend({ name: offeredNameSchema }),
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      answer: z.null(),
      errors: [
        'UNAUTHORIZED',
        'SECOND_FACTOR_MISSING',
        'FORBIDDEN',
        'TOO_LARGE',
        'TOO_MANY_ATTEMPTS',
        'BUSY',
        'DATABASE_UNAVAILABLE',
      ],
      handle: start,
    }),
    json({
      ...ofSession,
      method: 'get',
      summary: 'Who you are',
      answer: sessionSchema,
      async handle(_input, request) {
        const { actor, grants } = callerOf(request);
        const session = await sessions.find(request);
        const role = grants.find(isRole) ?? 'viewer';

        return { name: actor.name, role, isAccount: session?.isAccount ?? false, isSession: session !== undefined };
      },
    }),
    json({ ...ofSession, method: 'delete', summary: 'Sign out', answer: z.null(), handle: signOut }),
    json({
      ...ofAccount,
      method: 'get',
      summary: 'Your own account',
      answer: ownAccountSchema,
      async handle(_input, request) {
        const found = await findAccount(postgres.db, await ownName(request));
        if (!found) throw NO_ACCOUNT;

        return { name: found.name, role: found.role, hasSecondFactor: found.totpSecret !== null };
      },
    }),
    json({
      ...ofAccount,
      method: 'put',
      summary:
        'Change your own password, or enrol a second factor. Your other sessions end, and this one gets a new cookie.',
      body: proofSchema
        .extend({ newPassword: newPasswordSchema.optional() })
        .refine((body) => body.newPassword ?? body.newSecondFactor, words('say what to change').encoded)
        .refine((body) => body.newPassword !== body.password, words('the new password is the present one').encoded),
      answer: z.null(),
      handle: async (attempt, request, response) =>
        start({ ...attempt, name: await ownName(request), isSignedIn: true }, request, response),
    }),
  ];
}
