/** `user` and `token`. */
import { buffer } from 'node:stream/consumers';
import { Command, Option } from 'commander';
import type { z } from 'zod';
import { ACCOUNT_ROLES, type AccountRole, SCOPES } from '../../rules/needs.js';
import { BETWEEN_CODES } from '../../rules/spelling.js';
import { commandActor, print, printTable, type Result, say } from '../../runtime/terminal.js';
import { decodeStrictly, UTF8 } from '../../sis/encoding.js';
import { inputFault } from '../../texts/libraries.js';
import { inEnglish } from '../../texts/words.js';
import type { Cli } from '../feature.js';
import type { AccessServices } from './index.js';
import { nameSchema, newPasswordSchema, scopesSchema } from './rules/typed.js';
import { newPassword } from './secrets.js';
import { addAccount, changeAccount, listAccounts, removeAccount } from './stores/accounts.js';
import { addToken, listTokens, removeToken } from './stores/tokens.js';

function valid<Schema extends z.ZodType>(what: string, schema: Schema, given: unknown): z.output<Schema> {
  const result = schema.safeParse(given);
  if (result.success) return result.data;

  throw new Error(`${what} ${inEnglish(result.error.issues.slice(0, 1).map((issue) => inputFault(issue, given)))}`);
}

const nameIn = ([name]: string[]): string => valid('the name', nameSchema, name);

async function passwordFromStdin(): Promise<string> {
  if (process.stdin.isTTY) {
    throw new Error(
      'a terminal would show the password. Pipe it in, or leave out --password-stdin to get a random one',
    );
  }
  const text = decodeStrictly(await buffer(process.stdin), UTF8);
  if (text === undefined) throw new Error('the password is not in UTF-8');

  return valid('the password', newPasswordSchema, text);
}

/** A secret that we made stands alone on standard output, so that a script can take it. */
function done(json: object, sentence: string, secret?: string): Result {
  const show = (): void => {
    if (!secret) return print(sentence);

    say(`${sentence} This is shown only once:`);
    print(secret);
  };
  return { json, show };
}

const timeText = ({ zone }: AccessServices, at: Date | null): string =>
  at ? zone.localOfInstant(at.getTime()).replace('T', ' ') : 'never';

interface UserOptions {
  role: AccountRole;
  passwordStdin?: true;
  resetPassword?: true;
  removeSecondFactor?: true;
}

async function addUser({ postgres, log }: AccessServices, options: UserOptions, words: string[]): Promise<Result> {
  const [name, { role }] = [nameIn(words), options];
  const made = options.passwordStdin ? undefined : newPassword();

  await addAccount(postgres, commandActor(log), { name, role, password: made ?? (await passwordFromStdin()) });
  return done({ name, role, password: made }, `${name} can sign in at /admin, as ${role}.`, made);
}

async function changeUser(
  { postgres, log }: AccessServices,
  options: Partial<UserOptions>,
  words: string[],
): Promise<Result> {
  const [name, { role, removeSecondFactor }] = [nameIn(words), options];
  const made = options.resetPassword && !options.passwordStdin ? newPassword() : undefined;
  const password = options.passwordStdin ? await passwordFromStdin() : made;

  await changeAccount(postgres, commandActor(log), name, { role, password, removeSecondFactor });
  return done({ name, password: made }, `${name} is changed, and must sign in again.`, made);
}

async function removeUser({ postgres, log }: AccessServices, _options: object, words: string[]): Promise<Result> {
  const name = nameIn(words);

  await removeAccount(postgres, commandActor(log), name);
  return done({ name }, `${name} is removed. Its sessions end within 10 s.`);
}

async function listUsers(services: AccessServices): Promise<Result> {
  const accounts = await listAccounts(services.postgres.db);

  const show = (): void =>
    printTable(['Name', 'Role', 'Second factor', 'Last sign-in', 'From'], accounts, (each) => [
      each.name,
      each.role,
      each.hasSecondFactor ? 'yes' : 'no',
      timeText(services, each.signedInAt),
      each.signedInFrom,
    ]);
  return { json: accounts, show };
}

const named = (name: string, description: string): Command =>
  new Command(name).description(description).argument('<name>');

export function userCommand(cli: Cli<AccessServices>): Command {
  const role = (): Option => new Option('--role <role>', 'what the person may do').choices(ACCOUNT_ROLES);

  const adding = named('add', 'make an account, and print its random password')
    .addOption(role().makeOptionMandatory())
    .option('--password-stdin', 'read the password from standard input instead');
  const changing = named('change', 'change an account; its sessions end, and so does a wait after failed sign-ins')
    .addOption(role())
    .option('--reset-password', 'give it a random password, and print that')
    .option('--password-stdin', 'give it the password from standard input')
    .option('--remove-second-factor', 'for a lost phone');

  return new Command('user')
    .description("manage people's accounts")
    .addCommand(cli.task(adding, addUser))
    .addCommand(cli.task(changing, changeUser))
    .addCommand(cli.task(named('remove', 'remove an account'), removeUser))
    .addCommand(cli.task(new Command('list').description('list the accounts'), listUsers));
}

async function makeToken(
  { postgres, log }: AccessServices,
  { scope }: { scope: string[] },
  words: string[],
): Promise<Result> {
  const name = nameIn(words);
  const given = scope.flatMap((each) => each.toLowerCase().split(BETWEEN_CODES)).map((each) => each.trim());
  const scopes = valid('each scope', scopesSchema, given.filter(Boolean));
  const token = await addToken(postgres, commandActor(log), name, scopes);

  return done({ name, scopes, token }, `The token ${name} opens ${scopes.join(', ')}.`, token);
}

async function dropToken({ postgres, log }: AccessServices, _options: object, words: string[]): Promise<Result> {
  const name = nameIn(words);

  await removeToken(postgres, commandActor(log), name);
  return done({ name }, `The token ${name} is removed. It stops working within 10 s.`);
}

async function showTokens(services: AccessServices): Promise<Result> {
  const tokens = await listTokens(services.postgres.db);

  const show = (): void =>
    printTable(['Name', 'Scopes', 'Last used', 'From'], tokens, ({ name, scopes, usedAt, usedFrom }) => [
      name,
      scopes.join(', '),
      timeText(services, usedAt),
      usedFrom,
    ]);
  return { json: tokens, show };
}

export function tokenCommand(cli: Cli<AccessServices>): Command {
  const adding = named('add', 'make a token, and print it').requiredOption(
    '--scope <scopes...>',
    `what it opens: ${SCOPES.join(', ')}`,
  );

  return new Command('token')
    .description("manage programs' tokens")
    .addCommand(cli.task(adding, makeToken))
    .addCommand(cli.task(named('remove', 'remove a token, and end its streams'), dropToken))
    .addCommand(cli.task(new Command('list').description('list the tokens, and when each was last used'), showTokens));
}
