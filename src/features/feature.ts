/**
 * What a feature can add to the exchange. Each folder here says what it adds in its `index.ts`, and `cli/features.ts`
 * lists the folders.
 */
import type { Command } from 'commander';
import type { Registry } from 'prom-client';
import type { SettingsOf } from '../config.js';
import type { Routes } from '../http/app.js';
import type { ServerCheck } from '../operations/servers.js';
import type { Output } from '../outputs/follower.js';
import type { Queues } from '../queues/queues.js';
import type { RepeatableJob } from '../queues/repeatable-jobs.js';
import type { AlertCatalogue, AlertFindings } from '../rules/alerts.js';
import type { Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import type { Result } from '../runtime/terminal.js';
import type { Mailbox } from '../stores/mailbox.js';
import type { Db } from '../stores/postgres/connection.js';
import type { PruneRule } from '../stores/postgres/pruning.js';
import type { Label, Texts } from '../texts/words.js';

/** `Needs` names the services that it uses. It can reach no others. */
export interface Feature<Needs> {
  /** By the heading under which `--help` lists them. */
  commands?: Partial<Record<CommandHeading, ((cli: Cli<Needs>) => Command)[]>>;
  alerts?: AlertCatalogue;
  /** The Chinese of the sentences that it makes with its own `words`. */
  texts?: Texts;
  /** What it records among the operators' actions, by name. */
  actions?: Readonly<Record<string, Label>>;
  /** What people keep in PostgreSQL through it. A restore takes that back, and an alert then names it. */
  stored?: Label;
  /** The addresses of its console pages, below `/admin`. */
  pages?: readonly string[];
  prunes?: readonly PruneRule[];
  /** How its keys in Redis begin, and the signals that it sends. The probe of Redis checks our right to them. */
  redis?: { keys: readonly string[]; signals: readonly string[] };
  /** Builds what needs connections. Nothing runs until a role asks for it. */
  open?(services: Needs): Parts | Promise<Parts>;
}

export interface Parts {
  /** Servers of its own. They are probed for `doctor`, `status`, the console, the metrics and the alerts. */
  servers?: readonly ServerCheck[];
  outputs?: readonly Output[];

  /** Runs in the web role. */
  routes?(installed: Installed): Promise<Routes>;
  /** Runs in the poller role. */
  lead?(leadership: Leadership): LeaderDuty;
  /** Runs in every process, whatever its roles. */
  run?(installed: Installed): Stoppable;
  /** Runs in the demo. */
  demo?(): Promise<Stoppable>;
  close?(): Promise<void>;

  /** Those of its alerts whose conditions hold now. If it throws, its alerts stay as they are. */
  findAlerts?(): Promise<AlertFindings>;
  addMetrics?(registry: Registry): Promise<void>;
  /** For a flight's timeline: by version, the displays that confirmed showing it. */
  confirmationsOf?(flid: string): Promise<ReadonlyMap<number, Confirmations>>;
}

/** The exchange's own parts and those of all features, together. */
export interface Installed {
  alerts: AlertCatalogue;
  texts: Texts;
  actions: Readonly<Record<string, Label>>;
  stored: readonly Label[];
  pages: readonly string[];
  servers: readonly ServerCheck[];
  outputs: readonly Output[];
  jobs: readonly RepeatableJob[];
  features: readonly (Parts & Pick<Feature<never>, 'alerts'>)[];
}

export interface Leadership {
  /** Whether this poller leads, and the site is live. */
  mayPublish(): boolean;
  /** Asks the database, since a process that was frozen may still believe that it leads. */
  isLeaderIn(tx: Db): Promise<boolean>;
}

export interface LeaderDuty extends Stoppable {
  /** The lead or the database may have changed hands, however briefly, so what it remembers no longer holds. */
  restart(): void;
}

export interface Confirmations {
  count: number;
  lastAt: number;
  first: { deviceNo: string; at: number }[];
}

export type CommandHeading = 'Run the service:' | 'Operate it:' | 'Go live:' | 'Try it:';

/** What the command line gives a feature's commands. */
export interface Cli<Needs> {
  /** Gives a command the settings, the connections, `--json` and its exit code. */
  task<Options>(
    command: Command,
    work: (services: Needs & { installed: Installed }, options: Options, words: string[]) => Promise<Result>,
  ): Command;
  /** For a command that needs no other server. */
  openMailbox(settings: SettingsOf<'MAILBOX'>): Promise<Mailbox>;
}

/** Some of the exchange's services, by name. */
export type Uses<Name extends keyof Services | 'queues'> = Pick<Services & { queues: Queues }, Name>;
