/** `profile set` and `profile show`. */
import { Command } from 'commander';
import { commandActor, print, type Result, say, terminalTranslator, wholeNumber } from '../../runtime/terminal.js';
import type { Translate } from '../../texts/words.js';
import type { Cli } from '../feature.js';
import type { ProfileServices } from './index.js';
import { PROFILE_TEXTS, words } from './texts.js';

const translate: Translate = (value) => terminalTranslator(PROFILE_TEXTS)(value);

async function set({ postgres, log }: ProfileServices, path: string): Promise<Result> {
  const { readProfileFile } = await import('./stores/file.js');
  const { saveProfile } = await import('./stores/profiles.js');

  const file = await readProfileFile(path);
  const { changesReading, ...saved } = await postgres.transaction((tx) => saveProfile(tx, file, commandActor(log)));
  const { number, isNew, changes } = saved;

  const show = (): void => {
    print(translate(words(isNew ? 'Profile {0} holds from now on.' : 'Profile {0} has this text already.', number)));
    for (const change of changes) print(`  ${translate(change)}`);
    if (changesReading) print(translate(words('Each flight follows with its next message or snapshot.')));
  };
  return { json: saved, show };
}

async function show({ postgres }: ProfileServices, number: number | undefined): Promise<Result> {
  const { loadProfileText } = await import('./stores/profiles.js');
  const found = await loadProfileText(postgres.db, number);

  if (found) return { json: found, show: () => print(found.text.trimEnd()) };
  if (number !== undefined) throw new Error(translate(words('there is no profile {0}', number)));

  return { json: null, show: () => say(translate(words('This site has no profile.'))) };
}

export function profileCommand(cli: Cli<ProfileServices>): Command {
  const setting = new Command('set').description('check a YAML file, and make it the profile').argument('<file>');
  const showing = new Command('show')
    .description('print the profile')
    .option('--number <number>', 'print an earlier one', wholeNumber);

  return new Command('profile')
    .description("say what this site's AODB sends beyond the built-in tags")
    .addCommand(cli.task(setting, (services, _options, [path = '']) => set(services, path)))
    .addCommand(cli.task<{ number?: number }>(showing, (services, { number }) => show(services, number)));
}
